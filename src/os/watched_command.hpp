#pragma once

#include "os/command.hpp"
#include "util/byte_source.hpp"

namespace cudamedic::os {

// Runs a user's command as if directly: it gets this process's input, its terminal and its signals.
// Its output goes where ours does, and `watch` may read a copy while it runs.
Result<ProcessResult> run_watched(const Strings& arguments, const Environment& environment,
                                  const std::function<void(ByteSource)>& watch);

}  // namespace cudamedic::os
