#pragma once

#include "model/environment_plan.hpp"
#include "os/reader.hpp"

namespace cudamedic::store {

// Makes those of the plan's link farms that are not there and current.
Result<void> create_link_trees(const EnvironmentPlan& plan, os::Reader& reader);

}  // namespace cudamedic::store
