#pragma once

#include "model/stack_plan.hpp"
#include "resolve/search.hpp"

namespace cudamedic {

// Gives `plan` the reasons why the problem has no solution, and the nearest change that has one.
void explain_conflict(Search& search, const Problem& problem, StackPlan& plan);

}  // namespace cudamedic
