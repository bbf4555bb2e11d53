#pragma once

#include <CLI/CLI.hpp>

#include "commands/console.hpp"

namespace cudamedic::cli {

// What is not parsed straight into one workflow's options, mostly because it may also stand before
// the command.
struct SharedOptions {
  commands::MachineOptions machine;
  commands::OutputOptions output;
  bool is_strict = false;
  Strings verbatim_words;  // What follows `--` for `run`, which the parser does not see.
};

void add_version_flag(CLI::App& app);
void add_shared_options(CLI::App& app, SharedOptions& shared);

// Adds a command's own options to `app`, and gives the workflow to run once `app` has parsed them.
using DeclareCommand = commands::Workflow(CLI::App& app, SharedOptions& shared);

DeclareCommand declare_doctor, declare_list, declare_trace, declare_explain, declare_env,
    declare_run, declare_fix, declare_apply, declare_undo, declare_plan, declare_install,
    declare_use, declare_remove, declare_clean, declare_build, declare_verify, declare_snapshot,
    declare_diff, declare_report, declare_fleet, declare_completion, declare_man;

}  // namespace cudamedic::cli
