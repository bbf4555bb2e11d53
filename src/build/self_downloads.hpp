#pragma once

// Some builds download by themselves: a ready wheel in place of compiling, submodules, or packages.

#include "build/compile.hpp"
#include "build/fetch.hpp"
#include "os/process.hpp"

namespace cudamedic::build {

// Makes the setup.py in `compilation.folder` compile where it would fetch a wheel. For --offline it
// also takes the network from the compilation. Returns a line for the user about each.
Strings restrain_downloads(Compilation& compilation, const Downloads& downloads);

// As os::run_process, in a network namespace that has only its own loopback, if the kernel grants
// one.
Result<os::ProcessResult> run_without_network(const Strings& arguments,
                                              const os::Environment& environment,
                                              const os::ProcessOptions& options);

}  // namespace cudamedic::build
