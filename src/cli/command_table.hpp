#pragma once

// Every command, once: the parser, the help, the man page and the completions are made from this.

#include <vector>

#include "cli/command_options.hpp"
#include "model/command_help.hpp"

namespace cudamedic::cli {

struct CommandEntry {
  std::string name, summary;
  DeclareCommand* declare = nullptr;
  std::vector<Example> examples;
  bool looks_at_machine = true;
};

// The program itself, which without a command does what `doctor` does.
const CommandEntry& program_entry();
const std::vector<CommandEntry>& command_entries();

// Gives `app` all the options of `entry`. The workflow refers to `shared`.
commands::Workflow declare_command(const CommandEntry& entry, CLI::App& app, SharedOptions& shared);

}  // namespace cudamedic::cli
