#pragma once

// Variables that belong to one Python environment go into the scripts that activate it.

#include "model/machine.hpp"
#include "repair/change_set.hpp"

namespace cudamedic::repair {

// The first folder that the actions add and that is inside a Python environment; empty for none.
std::string environment_folder_in(const std::vector<Action>& actions, os::Reader& reader);

// Whether this shell has activated the chosen Python's environment.
bool is_python_activated(const Machine& machine);

// Writes an activation block for that shell family, and a deactivation block that reverts it.
// Returns the activation script's path.
Result<std::string> persist_in_activation(const std::vector<Action>& actions, const Python& python,
                                          const std::string& shell, ChangeSet& changes);

}  // namespace cudamedic::repair
