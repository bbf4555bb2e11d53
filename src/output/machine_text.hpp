#pragma once

#include "catalog/catalog.hpp"
#include "model/machine.hpp"
#include "output/terminal.hpp"

namespace cudamedic::output {

// The few lines that head a diagnosis.
void render_summary(Terminal& out, const Machine& machine, const Catalog& catalog);

// Everything that is installed, and what is active.
void render_inventory(Terminal& out, const Machine& machine, const Catalog& catalog);

void render_unchecked(Terminal& out, const Machine& machine);

}  // namespace cudamedic::output
