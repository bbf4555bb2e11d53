#pragma once

#include "resolve/request.hpp"

namespace cudamedic::packaging {

// The apt or dnf commands for the plan's components. `base` is NVIDIA's compute folder or a mirror.
Result<SystemPlan> plan_system_install(const Resolution& plan, const resolve::Request& request,
                                       const Machine& machine, const Catalog& catalog,
                                       const std::string& base);

}  // namespace cudamedic::packaging
