#pragma once

#include "model/comparison.hpp"

namespace cudamedic::fleet {

// The differences, starting with those that explain a new finding.
Comparison compare_stacks(const Examined& before, const Examined& after);

}  // namespace cudamedic::fleet
