#pragma once

// Running tools, and the user's own command.

#include "os/process.hpp"
#include "util/byte_source.hpp"

namespace cudamedic::os {

// The first program of that name on PATH, ignoring the working folder; empty when there is none.
std::string find_program(const std::string& name, const Environment& environment);

// Finds the tool as find_program does, and runs it to its end. Fails when it is not installed.
Result<ProcessResult> run_captured(Strings arguments, const Environment& environment,
                                   const ProcessOptions& options = {});

// Runs a tool with our input, and with its output on standard error. Fails unless it exits 0.
Result<void> run_shown(const Strings& arguments, const Environment& environment);
Result<void> run_shell_line(const std::string& line);

// The error for a tool that has failed, with all that it printed.
tl::unexpected<Error> tool_failure(const std::string& name, std::string_view output);

// Runs a user's command as if directly: it gets this process's input, its terminal and its signals.
// Its output goes where ours does. `watch` reads a copy on another thread, and cannot slow the
// command (see OutputBacklog). If the command succeeds, the copy may end early.
Result<ProcessResult> run_watched(const Strings& arguments, const Environment& environment,
                                  const std::function<void(ByteSource)>& watch);

}  // namespace cudamedic::os
