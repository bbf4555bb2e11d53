#pragma once

// Choosing a toolkit's environment, for the workflows that take --cuda.

#include "commands/surveyor.hpp"

namespace cudamedic::commands {

// The version that --cuda names; unknown when `text` is empty.
Result<Version> read_cuda_option(const std::string& text);

// What the variables are for.
struct EnvironmentUse {
  environment::Dialect dialect = environment::Dialect::sh;
  bool only_runs = false;  // That command is known not to compile.
};

// Plans the environment, reports it and creates its link trees. Returns no plan, and reports why,
// when no environment fits.
Result<std::optional<EnvironmentPlan>> prepare_environment(const Machine& machine,
                                                           const std::string& cuda_option,
                                                           EnvironmentUse use, Surveyor& surveyor,
                                                           Reporter& reporter);

}  // namespace cudamedic::commands
