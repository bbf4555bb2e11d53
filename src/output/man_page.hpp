#pragma once

#include "model/command_help.hpp"

namespace cudamedic::output {

// cudamedic(1), in roff.
std::string man_page(const ProgramHelp& help);

}  // namespace cudamedic::output
