#pragma once

#include "model/command_help.hpp"

namespace cudamedic::output {

// cudamedic(1), in roff.
std::string man_page(const ProgramHelp& help);

Strings completed_shells();
// `shell` is one of `completed_shells()`.
std::string completion_script(const ProgramHelp& help, const std::string& shell);

}  // namespace cudamedic::output
