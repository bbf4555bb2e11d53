#pragma once

// Variables that belong to one Python environment go into the scripts that activate it.

#include "model/machine.hpp"
#include "repair/change_set.hpp"

namespace cudamedic::repair {

// The first folder that the actions bring in and that is a Python environment's; empty for none.
std::string environment_folder_in(const std::vector<Action>& actions, os::Reader& reader);

// Whether this shell has activated the chosen Python's environment.
bool is_python_activated(const Machine& machine);

// Writes the block for a shell of that family, and one that takes it back on deactivation. Returns
// the activation script.
Result<std::string> persist_in_activation(const std::vector<Action>& actions, const Python& python,
                                          const std::string& shell, os::Reader& reader,
                                          ChangeSet& changes);

}  // namespace cudamedic::repair
