#pragma once

#include "model/machine.hpp"
#include "os/environment.hpp"
#include "repair/change_set.hpp"

namespace cudamedic::repair {

struct PersistedVariables {
  Strings files;
  Strings notes;
  bool reaches_shell =
      true;  // False when they need an environment that this shell has not activated.
};

// Writes changes to variables as cudamedic's block, wherever a new shell needs it for the block to
// have the last word. An environment's own folders go into its activation script instead. Fails,
// naming the line, when no block can have that effect.
Result<PersistedVariables> persist_variables(const std::vector<Action>& actions,
                                             const Machine& machine,
                                             const os::Environment& environment, os::Reader& reader,
                                             ChangeSet& changes);

// The variables of an interactive shell that is started from this one, as far as the start-up
// files tell them without being run.
os::Environment new_shell_environment(const os::Environment& environment, os::Reader& reader);

}  // namespace cudamedic::repair
