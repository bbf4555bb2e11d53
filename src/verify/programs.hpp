#pragma once

#include "os/environment.hpp"
#include "util/result.hpp"

namespace cudamedic::verify {

// The files of programs/ as compiled in, by their paths there.
const std::map<std::string_view, std::string_view>& embedded_programs();

// Writes them into the folder `named`. It replaces no file that differs.
Result<void> write_programs(const std::string& named);

// A parent for a temporary folder in which they can be compiled and run.
std::string place_for_programs(const os::Environment& environment);

// The first argument of cudamedic when it is a check's child process.
inline constexpr std::string_view kProbeCommand = "--run-built-in-check";

// The command of that child, which opens `libraries` in turn. Only the last one has to load.
Strings built_in_command(const std::string& program, const Strings& libraries);

// The child itself. `arguments` follow kProbeCommand.
int run_built_in(Strings arguments);

}  // namespace cudamedic::verify
