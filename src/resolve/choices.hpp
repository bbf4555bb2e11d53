#pragma once

#include "model/stack_plan.hpp"
#include "resolve/search.hpp"

namespace cudamedic {

// Why the solution has this option and not a newer one.
std::string reason_for(const Option& option, const Solution& solution, const Problem& problem,
                       Search& search);

}  // namespace cudamedic
