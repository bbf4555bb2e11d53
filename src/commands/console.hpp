#pragma once

// The Reporter that writes to the standard streams.

#include "commands/commands.hpp"

namespace cudamedic::commands {

struct OutputOptions {
  bool is_json = false;
  bool is_html = false;
  bool is_verbose = false;
  bool is_annotations = false;
  std::string file = "-";  // For the result of `snapshot`, `report` and `fleet`.
  std::string junit_file;
};

using Workflow = std::function<Result<Exit>(const Host&, Reporter&)>;

// Runs the workflow in this process's environment, prints what it reports and any error, and gives
// the exit status. With --json, standard output gets one object, and text goes to standard error.
Exit run_on_console(const Workflow& workflow, const OutputOptions& output);

// These print an error that no workflow has returned, and give the exit status.
Exit print_error(const Error& error, bool is_json);
Exit print_usage_error(const Error& error, bool is_json);

}  // namespace cudamedic::commands
