#pragma once

#include "model/check.hpp"
#include "output/terminal.hpp"

namespace cudamedic::output {

void render_verification(Terminal& out, const Verification& verification);

}  // namespace cudamedic::output
