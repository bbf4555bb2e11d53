#pragma once

#include "catalog/catalog.hpp"
#include "model/machine.hpp"

namespace cudamedic::build {

// The goal for a package with this recipe, which may be null, and with what its folder says.
Goal build_goal(const Recipe* recipe, Goal of_folder, const Platform& platform,
                const Catalog& catalog);

// The findings that doom the build, on a machine that was surveyed in the build's environment.
// What `build` sees to by itself is not among them.
std::vector<Finding> build_obstacles(const Machine& machine, Goal goal, const Recipe* recipe,
                                     bool is_python, bool uses_cuda, const Catalog& catalog);

}  // namespace cudamedic::build
