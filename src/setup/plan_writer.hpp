#pragma once

// The parts of a plan that follow from its packages.

#include "setup/package_solver.hpp"

namespace cudamedic::setup {

// The project's own folders that are built, the project itself last.
std::vector<ReadSource> local_sources(const project::Dependencies& project);

// Keeps only the hashes that one of `pins` gives for that version. Fails when it gives only others.
Result<void> hold_to_hashes(PinnedPackage& package, const FileRequirements& pins);

// Lists each of `pins` that the plan's versions do not meet. `reasons` are by name.
void list_changed_pins(SetupPlan& plan, const FileRequirements& pins,
                       const std::map<std::string, std::string>& reasons,
                       const std::string& usual_reason, const Catalog& catalog);

// Fails when building one of the plan's sources would take a host outside --source.
Result<void> check_build_requirements(const SetupPlan& plan, const Context& context);

// Adds CUDA, Python and the frameworks' companions to the stack.
void complete_stack(SetupPlan& plan, const project::Dependencies& project, const Context& context);

}  // namespace cudamedic::setup
