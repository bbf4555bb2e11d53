#pragma once

// A project's build files hard-code architectures, job counts and debugging flags in more ways than
// could be edited. So its compilers are called through small scripts, the launchers, which hand
// each command back to this program. Their settings travel in variables.

#include "model/installed.hpp"
#include "os/environment.hpp"
#include "porting/sources.hpp"

namespace cudamedic::build {

// The first argument by which a launcher calls this program.
inline constexpr std::string_view kLaunchCommand = "--launch-compiler";

struct LauncherSettings {
  std::string folder;          // For the scripts. Light headers and the job slots are kept there.
  std::string project_folder;  // Where the project's relative paths start.
  const Toolkit* toolkit = nullptr;
  bool is_python = false;
};

// Writes the launchers and python/run_backend.py, and makes the build tools of `environment` use
// them.
Result<void> install_launchers(const LauncherSettings& settings, const porting::Sources& sources,
                               os::Environment& environment);

// Sets the variables by which the launchers and the build tools take a number of jobs.
void set_jobs(os::Environment& environment, std::int64_t jobs);

// Runs one compiler command for a launcher, and returns its exit status.
int launch_compiler(const Strings& command);

// The files of python/, which the build generates.
const std::map<std::string_view, std::string_view>& embedded_scripts();

}  // namespace cudamedic::build
