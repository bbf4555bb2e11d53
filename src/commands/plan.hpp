#pragma once

// What `install` uses of `plan`.

#include "commands/commands.hpp"

namespace cudamedic::commands {

// What `plan` and `install` start from.
struct PlanInput {
  Machine machine;
  project::InstallRequest request;
};

Result<PlanInput> read_plan_input(const PlanOptions& options, Surveyor& surveyor);

// The flags that say which machine a plan is for.
Strings planning_flags(const PlanOptions& options);

// False for an impossible plan, and with `is_strict` for one that leaves something out. It then
// reports the reason.
bool is_acceptable(const Resolution& plan, bool is_strict, Reporter& reporter);

}  // namespace cudamedic::commands
