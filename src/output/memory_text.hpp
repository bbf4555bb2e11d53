#pragma once

#include "model/memory_use.hpp"
#include "output/terminal.hpp"

namespace cudamedic::output {

void render_memory_use(Terminal& out, const MemoryUse& use, const Remedy& remedy, bool is_utf8);

}  // namespace cudamedic::output
