#pragma once

#include <functional>

#include "os/environment.hpp"
#include "util/result.hpp"

namespace cudamedic {

struct Supervision {
  std::string folder;  // To work in.
  std::function<void(std::string_view)> take_output;
  std::function<void(std::int64_t)> take_memory;  // About twice a second, in bytes.
};

// Runs a build as a Session, and gives its exit status.
Result<int> run_supervised(const Strings& arguments, const Environment& environment,
                           const Supervision& supervision);

}  // namespace cudamedic
