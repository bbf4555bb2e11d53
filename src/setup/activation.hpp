#pragma once

// Making an environment's own activation set what the project needs, and its deactivation undo
// that.

#include "model/action.hpp"
#include "util/result.hpp"

namespace cudamedic::setup {

// Each action sets a variable, or prepends to one. They replace those of an earlier setup.
Result<void> write_activation(const std::string& environment, const std::vector<Action>& actions);

}  // namespace cudamedic::setup
