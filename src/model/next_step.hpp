#pragma once

#include <string>

namespace cudamedic::inline model {

// What the working folder calls for.
struct NextStep {
  std::string reason;
  std::string command;
};

}  // namespace cudamedic::inline model
