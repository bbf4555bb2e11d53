#pragma once

#include "cli/commands.hpp"

namespace cudamedic {

struct CommandLine {
  Options options;
  Command command = run_doctor;  // Null once --help or --version is answered.
  std::string answer;            // To one of those.
};

Result<CommandLine> read_command_line(Strings words);

}  // namespace cudamedic
