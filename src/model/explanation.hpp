#pragma once

#include <vector>

#include "model/finding.hpp"

namespace cudamedic::inline model {

// The answer to `cudamedic explain`.
struct Explanation {
  std::vector<Finding> findings;
  std::vector<LogLine> unrecognised;  // The first error lines, unless a cause was found.
  std::string elsewhere;              // What shows that the log is not from the surveyed machine.
  std::uint64_t lines = 0;
  Strings matched;            // Every signature that matched, whether or not it counted.
  bool is_truncated = false;  // The log's compressed data ends early.
};

}  // namespace cudamedic::inline model
