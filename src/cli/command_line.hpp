#pragma once

#include "commands/commands.hpp"

namespace cudamedic::cli {

// Parses the program's arguments, and answers --help, or runs the command, or reports bad usage.
commands::Exit run_command_line(Strings words);

}  // namespace cudamedic::cli
