#pragma once

#include "model/environment_plan.hpp"
#include "os/reader.hpp"

namespace cudamedic::store {

// Creates each of the plan's link trees that is missing or out of date.
Result<void> create_link_trees(const EnvironmentPlan& plan, os::Reader& reader);

}  // namespace cudamedic::store
