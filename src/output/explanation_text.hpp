#pragma once

#include "model/finding.hpp"
#include "output/terminal.hpp"

namespace cudamedic::output {

void render_explanation(Terminal& out, const Explanation& explanation);

}  // namespace cudamedic::output
