#pragma once

#include "model/action.hpp"
#include "util/result.hpp"

namespace cudamedic::records {

// Actions on system files as the arguments of `cudamedic apply`, with a "+" between two.
Strings action_words(const std::vector<Action>& actions);
Result<std::vector<Action>> read_action_words(const Strings& arguments);

}  // namespace cudamedic::records
