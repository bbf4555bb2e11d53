#pragma once

#include "catalog/catalog.hpp"
#include "model/environment_plan.hpp"
#include "model/machine.hpp"
#include "util/result.hpp"

namespace cudamedic::environment {

struct EnvironmentRequest {
  Version cuda;
  std::string stack;          // A stack's name, to override the automatic choice.
  std::string links_home;     // Empty where the result is for another machine.
  bool stands_alone = false;  // It is applied elsewhere, so it must include unchanged values.
  bool may_only_run = false;  // No goal was named, so the command may need no compiler at all.
};

// A value, or the finding that prevents it.
template <typename T>
using Planned = tl::expected<T, Finding>;

// One coherent environment from what is installed.
Planned<EnvironmentPlan> plan_environment(const Machine& machine, const Goal& goal,
                                          const Catalog& catalog,
                                          const EnvironmentRequest& request);

// The commands to show for such a finding.
Strings refusal_lines(Remedy remedy);

}  // namespace cudamedic::environment
