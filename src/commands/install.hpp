#pragma once

// The two routes of `install`, and the stages of the route into the store.

#include "commands/change_runner.hpp"
#include "commands/plan.hpp"
#include "store/part_finder.hpp"

namespace cudamedic::commands {

struct InstallResult {
  Exit exit = Exit::done;
  Resolution plan;
  Installation installation;
};

Result<InstallResult> install_into_store(const InstallOptions& options, PlanInput input,
                                         store::SourceContext sources, Surveyor& surveyor,
                                         ChangeRunner& changes, Reporter& reporter);
// `base` is the address of NVIDIA's compute folder, or of its mirror.
Result<InstallResult> install_into_system(const InstallOptions& options, const PlanInput& input,
                                          const std::string& base, Surveyor& surveyor,
                                          ChangeRunner& changes, Reporter& reporter);

// The plan and the parts that the project's lock pins, once their origin has been checked.
Result<store::LocatedStack> resolve_from_lock(const InstallOptions& options, const PlanInput& input,
                                              store::SourceContext& sources);

// Writes the project's lock if it needs one, and for --save the project's file.
Result<void> write_project(const project::RequestOptions& options,
                           const project::InstallRequest& request,
                           const store::LocatedStack& located, const Catalog& catalog);

inline Stack stack_of(const store::LocatedStack& located) {
  return stack_of(located.parts, located.plan.component("cuda")->version);
}

struct InstallChecks {
  std::vector<Finding> findings;
  std::vector<Check> checks;
  bool is_stack_broken = false;  // A fault elsewhere, such as in the driver, does not count.
};

// Diagnoses and verifies a new stack. `python_folder` is the environment made with it, if any.
Result<InstallChecks> check_installation(const store::LocatedStack& located, const PlanInput& input,
                                         const std::string& python_folder, Surveyor& surveyor,
                                         Reporter& reporter);

}  // namespace cudamedic::commands
