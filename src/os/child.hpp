#pragma once

// Runs work that may hang or crash in a child process, under a time limit.

#include <chrono>
#include <functional>

#include "util/result.hpp"
#include "util/text.hpp"

namespace cudamedic::os {

// What `work` returns. Of an error, only the message is kept.
Result<std::string> call_in_child(const std::function<Result<std::string>()>& work,
                                  std::chrono::milliseconds limit);

// What the program at `arguments[0]` prints on standard output, whatever its exit status.
Result<std::string> program_output(const Strings& arguments, std::chrono::milliseconds limit);

}  // namespace cudamedic::os
