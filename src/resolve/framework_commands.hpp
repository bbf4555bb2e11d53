#pragma once

#include "model/stack_plan.hpp"
#include "resolve/search.hpp"

namespace cudamedic {

// Gives `plan` the pip or conda command for the solution's frameworks that are not installed.
void add_framework_commands(const Solution& solution, const Request& request,
                            const Machine& machine, const Catalog& catalog, StackPlan& plan);

}  // namespace cudamedic
