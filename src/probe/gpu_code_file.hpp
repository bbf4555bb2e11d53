#pragma once

#include "probe/survey_state.hpp"

namespace cudamedic::probe {

bool holds_gpu_code(const loader::ObjectFile& object);

// The targets in a file's fatbin section; empty when it has none.
GpuCode read_gpu_code(os::Reader& reader, const loader::ObjectFile& object);

}  // namespace cudamedic::probe
