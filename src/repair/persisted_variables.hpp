#pragma once

// Making variables last: in start-up files, an environment's activation script, a kernelspec or a
// unit.

#include "model/machine.hpp"
#include "os/environment.hpp"
#include "repair/change_set.hpp"

namespace cudamedic::repair {

struct PersistedVariables {
  Strings files;
  Strings notes;
  bool reaches_shell = true;  // False if they need a Python environment that is not activated.
};

// Writes variable changes as cudamedic's block, wherever a new shell needs one for nothing to
// override it. A Python environment's own folders go into its activation script instead. Fails,
// naming the line, when no block can have that effect.
Result<PersistedVariables> persist_variables(const std::vector<Action>& actions,
                                             const Machine& machine,
                                             const os::Environment& environment,
                                             ChangeSet& changes);

// The variables of an interactive shell that is started from this one, as far as the start-up
// files tell them without being run.
os::Environment new_shell_environment(const os::Environment& environment, os::Reader& reader);

// The first folder that the actions add and that is inside a Python environment; empty for none.
std::string environment_folder_in(const std::vector<Action>& actions, os::Reader& reader);

// Whether this shell has activated the chosen Python's environment.
bool is_python_activated(const Machine& machine);

// Writes an activation block for that shell family, and a deactivation block that reverts it.
// Returns the activation script's path.
Result<std::string> persist_in_activation(const std::vector<Action>& actions, const Python& python,
                                          const std::string& shell, ChangeSet& changes);

// Puts changes to variables into the surveyed kernel's kernel.json, or a drop-in of the surveyed
// unit. Returns what the user must do for them to take effect.
Result<Strings> persist_in_context(const std::vector<Action>& actions, const Machine& machine,
                                   ChangeSet& changes);

}  // namespace cudamedic::repair
