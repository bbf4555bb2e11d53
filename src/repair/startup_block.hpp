#pragma once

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

}  // namespace cudamedic::repair
