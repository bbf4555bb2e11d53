#pragma once

// Every command, once: the parser, the help, the man page and the completions are made from this.

#include <CLI/CLI.hpp>

#include "commands/console.hpp"
#include "model/command_help.hpp"

namespace cudamedic::cli {

using commands::Exit;
using commands::Workflow;

// The options that are not parsed directly into one workflow's own, mostly because they may also
// come before the command.
struct SharedOptions : commands::CommonOptions {
  commands::OutputOptions output;
  Strings verbatim_words;  // What follows `--` for `run`, which the parser does not see.
};

void add_version_flag(CLI::App& app);

// Adds a command's own options to `app`, and returns the workflow to run once `app` has parsed
// them.
using DeclareCommand = Workflow(CLI::App& app, SharedOptions& shared);

DeclareCommand declare_completion, declare_man;

struct CommandEntry {
  std::string name, summary;
  DeclareCommand* declare = nullptr;
  std::vector<Example> examples;
  bool looks_at_machine = true;
};

// The commands by task, as --help lists them.
struct CommandGroup {
  std::string title;
  Strings commands;
};
const std::vector<CommandGroup>& command_groups();

// The program itself, which without a command diagnoses and says what to do next.
const CommandEntry& program_entry();
const std::vector<CommandEntry>& command_entries();

// Gives `app` all the options of `entry`. The workflow refers to `shared`.
Workflow declare_command(const CommandEntry& entry, CLI::App& app, SharedOptions& shared);

}  // namespace cudamedic::cli
