#pragma once

#include "catalog/catalog.hpp"
#include "model/environment_plan.hpp"
#include "model/goal.hpp"
#include "model/machine.hpp"
#include "util/result.hpp"

namespace cudamedic {

struct EnvironmentWish {
  Version cuda;
  std::string stack;          // By name, in place of the one that it would choose.
  std::string links_home;     // Empty where the result is for another machine.
  bool stands_alone = false;  // It will be applied elsewhere, so it has to state what is kept too.
  bool may_only_run = false;  // No goal was named, so the command may need no compiler at all.
};

// One coherent environment from what is installed. An error says what would make one.
Result<EnvironmentPlan> plan_environment(const Machine& machine, const Goal& goal,
                                         const Catalog& catalog, const EnvironmentWish& wish);

// That error: the reason, the remedy, and its commands, a line each.
tl::unexpected<Error> no_environment(const std::string& reason, const Fix& remedy);

}  // namespace cudamedic
