#pragma once

#include "model/comparison.hpp"

namespace cudamedic::fleet {

// What differs, with what explains a new finding first.
Comparison compare_stacks(const Examined& before, const Examined& after);

}  // namespace cudamedic::fleet
