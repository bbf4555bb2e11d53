#pragma once

#include <functional>

#include "os/environment.hpp"
#include "util/result.hpp"

namespace cudamedic {

// Becomes the command. Returns only on a failure to start it: 126 or 127, as a shell does.
int become_command(const Strings& arguments, const Environment& environment);

// The first program of that name on PATH, the working folder aside; empty when there is none.
std::string find_program(const std::string& name, const Environment& environment);

// The tools below are started in /. The working folder may be a stranger's checkout, and Python,
// uv and luarocks take modules and settings from theirs.

inline constexpr std::size_t kLongestCapture = 64U << 20U;

struct Captured {
  int status = 0;
  std::string output, errors;
};

struct CaptureOptions {
  // Gets the standard output in place of `Captured::output`, and ends the tool by returning false.
  std::function<bool(std::string_view)> take;
  // Asked every second or so, and ends the tool by failing.
  std::function<Result<void>()> watch;
  bool keeps_folder = false;  // For a tool whose arguments are the user's own.
};

// Runs a tool to its end, with no input. Fails when it prints more than kLongestCapture.
Result<Captured> run_captured(const Strings& arguments, const Environment& environment,
                              const CaptureOptions& options = {});

// The error for a tool that has failed, with all that it printed.
tl::unexpected<Error> tool_failure(const std::string& name, std::string_view output);

// Runs a tool to its end, with its output on standard error. Fails unless it exits 0.
Result<void> run_shown(const Strings& arguments, const Environment& environment);

// From now on, Ctrl-C and its like print this before they end the process. It must stay valid.
void say_when_interrupted(const char* message);
// The same for standard output.
void print_when_interrupted(const char* output);

// Ends this process by the signal, as a command did.
void die_by(int signal);

// Runs a shell line to its end, with its output on standard error. Fails unless it exits 0.
Result<void> run_shell_line(const std::string& line);

}  // namespace cudamedic
