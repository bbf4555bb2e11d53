#pragma once

#include "resolve/situation.hpp"

namespace cudamedic::resolve {

// The installed toolkit that suits the goal, the driver and the GPUs best, or null. It is the one
// to advise, whichever is in use.
const Toolkit* best_toolkit(const Situation& c);

// The same, except that the toolkit in use stays unless it would make the build fail.
const Toolkit* toolkit_to_build_with(const Situation& c);

// The CUDA release to install when no toolkit suits the goal.
Version cuda_to_install(const Situation& c);

// What to compile for, with PTX, when no GPU is known.
std::vector<int> common_architectures(const std::function<bool(int)>& is_usable);

}  // namespace cudamedic::resolve
