#pragma once

#include "probe/context.hpp"

namespace cudamedic {

// A distribution's name, version, installer and dependencies, and the CUDA that its name implies.
Package describe_distribution(SurveyContext& context, const Distribution& distribution);

// Fills in what the framework in `site` was built for, from its own files where they say.
void describe_framework_build(SurveyContext& context, const Component& framework,
                              const std::string& site, Package& package);

// The GPUs that the framework's own kernels were compiled for.
GpuCode framework_gpu_code(SurveyContext& context, const Component& framework,
                           const std::string& site, const Package& package);

}  // namespace cudamedic
