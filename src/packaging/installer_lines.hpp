#pragma once

// Command lines for pip, uv and conda.

#include "model/action.hpp"
#include "model/machine.hpp"

namespace cudamedic::packaging {

bool uses_conda(const Machine& machine);
// Whether conda, and not pip, is the one to change this package.
bool is_condas(const Machine& machine, const Package& package);

// The command for an installer's action, as the user would type it.
std::string installer_line(const Python& python, const Action& action);
// The same for a script: it asks no question, and finds mamba or micromamba too.
std::string unattended_line(const Python& python, const Action& action);
// Fetches what the action needs into `folder`, a shell word, and changes nothing. May be empty.
std::string download_line(const Python& python, const Action& action, const std::string& folder);

// The commands for these actions in the machine's Python. A uv project is changed through its
// project file, since `uv run` would undo any other change.
ShellLines installer_lines(const Machine& machine, const std::vector<Action>& actions,
                           const std::string& side_effect = "");

// Why `fix` must not run this action on the machine's Python; empty when it may.
std::string reason_not_to_install(const Machine& machine, const Action& action);

}  // namespace cudamedic::packaging
