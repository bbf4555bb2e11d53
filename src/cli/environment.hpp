#pragma once

// What `env` and `run` share.

#include "cli/invocation.hpp"
#include "environment/shell_script.hpp"

namespace cudamedic {

// The plan, shown and with its link farms made. None when no environment fits.
Result<std::optional<EnvironmentPlan>> prepare_environment(Invocation& invocation,
                                                           const Machine& machine, Dialect dialect);

}  // namespace cudamedic
