#pragma once

#include "model/machine.hpp"
#include "repair/change_set.hpp"

namespace cudamedic::repair {

// Puts changes to variables into the surveyed kernel's kernel.json, or a drop-in of the surveyed
// unit. Returns what the user must do for them to take effect.
Result<Strings> persist_in_context(const std::vector<Action>& actions, const Machine& machine,
                                   ChangeSet& changes);

}  // namespace cudamedic::repair
