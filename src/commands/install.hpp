#pragma once

// What `plan` and `install` share, and the stages of `install`.

#include "commands/change_runner.hpp"
#include "commands/commands.hpp"
#include "store/acquire.hpp"
#include "verify/verify.hpp"

namespace cudamedic::commands {

using store::LocatedStack;
using store::SourceContext;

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

// Runs `verify_stack`, and reports each check as it starts.
Result<Verification> run_checks(const Machine& machine, const Goal& goal,
                                const os::Environment& environment, verify::VerifyOptions options,
                                Surveyor& surveyor, Reporter& reporter);

// The inputs of one `install`. Its stages only read them.
struct InstallInput : PlanInput {
  const InstallOptions& options;
  const Catalog& catalog;
  std::string python_folder;  // Absolute; empty when no Python environment is to be made.

  [[nodiscard]] bool is_for_project() const {
    return request.project || options.request.saves_project;
  }
  [[nodiscard]] bool is_locked() const { return request.project && request.project->lock; }
};

struct InstallResult {
  Exit exit = Exit::done;
  Resolution plan;
  Installation installation;
};

// Fetches the parts and links their stack, under the store's lock. It also deletes what this or an
// earlier run has left over.
Result<LocatedStack> place_stack(const InstallInput& input, const LocatedStack& located,
                                 SourceContext& sources, ChangeRunner& changes, Reporter& reporter);
Result<InstallResult> install_into_store(const InstallInput& input, SourceContext sources,
                                         Surveyor& surveyor, ChangeRunner& changes,
                                         Reporter& reporter);
// `base` is the address of NVIDIA's compute folder, or of its mirror.
Result<InstallResult> install_into_system(const InstallInput& input, const std::string& base,
                                          Surveyor& surveyor, ChangeRunner& changes,
                                          Reporter& reporter);

// The plan and the parts that the project's lock pins, once their origin has been checked.
Result<LocatedStack> resolve_from_lock(const InstallInput& input, SourceContext& sources);

// Writes the project's lock if it needs one, and for --save the project's file.
Result<void> write_project(const InstallInput& input, const LocatedStack& located);

inline Stack stack_of(const LocatedStack& located) {
  return stack_of(located.parts, located.plan.component("cuda")->version);
}

struct InstallChecks {
  std::vector<Finding> findings;
  std::vector<Check> checks;
  bool is_stack_broken = false;  // A fault elsewhere, such as in the driver, does not count.
};

// Diagnoses and verifies a new stack.
Result<InstallChecks> check_installation(const LocatedStack& located, const InstallInput& input,
                                         Surveyor& surveyor, Reporter& reporter);

}  // namespace cudamedic::commands
