#pragma once

#include "probe/probes.hpp"

namespace cudamedic::probe {

// A distribution's name, version, installer and dependencies, and the CUDA that its name implies.
Package describe_distribution(SurveyState& survey, const Distribution& distribution);

// Fills in what a framework's package was built for, from its own files where they say.
void describe_framework_build(SurveyState& survey, InstalledFramework& installed);
// The GPUs that the framework's own kernels were compiled for.
GpuCode framework_gpu_code(SurveyState& survey, const InstalledFramework& installed);
// The targets in a file's fatbin section; empty when it has none.
GpuCode read_gpu_code(os::Reader& reader, const loader::ObjectFile& object);

}  // namespace cudamedic::probe
