#pragma once

#include "catalog/catalog.hpp"
#include "model/machine.hpp"

namespace cudamedic::build {

// The goal for a package with this recipe, which may be null, and with what its folder says.
Goal build_goal(const Recipe* recipe, Goal of_folder, const Platform& platform,
                const Catalog& catalog);

// The findings that block the build, on a machine that was surveyed in the build's environment.
// Problems that `build` handles by itself are left out.
std::vector<Finding> blocking_findings(const Machine& machine, Goal goal, const Recipe* recipe,
                                       bool is_python, bool uses_cuda, const Catalog& catalog);

}  // namespace cudamedic::build
