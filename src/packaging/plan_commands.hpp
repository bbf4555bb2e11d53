#pragma once

#include "resolve/request.hpp"

namespace cudamedic::packaging {

// The resolved stack for a request, with the pip or conda commands for its frameworks.
Resolution plan_stack(const resolve::Request& request, const Machine& machine,
                      const Catalog& catalog);

// The apt or dnf commands for the plan's components. `base` is NVIDIA's compute folder or a mirror.
Result<SystemPlan> plan_system_install(const Resolution& plan, const resolve::Request& request,
                                       const Machine& machine, const Catalog& catalog,
                                       const std::string& base);

}  // namespace cudamedic::packaging
