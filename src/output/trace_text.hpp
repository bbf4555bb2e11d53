#pragma once

#include "model/traced_target.hpp"
#include "output/terminal.hpp"

namespace cudamedic::output {

// The tree of libraries, then what stays unresolved and the GPU code.
void render_trace(Terminal& out, const TracedTarget& target);

}  // namespace cudamedic::output
