#pragma once

// Work that may hang or crash happens in a child process, under a time limit.

#include <chrono>
#include <functional>
#include <string>

#include "util/result.hpp"
#include "util/text.hpp"

namespace cudamedic::os {

// What `work` returns.
Result<std::string> call_in_child(const std::function<std::string()>& work,
                                  std::chrono::milliseconds limit);

// What the program at `arguments[0]` prints on standard output, whatever its exit status.
Result<std::string> program_output(const Strings& arguments, std::chrono::milliseconds limit);

}  // namespace cudamedic::os
