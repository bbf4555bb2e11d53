#pragma once

#include "probe/context.hpp"

namespace cudamedic {

bool holds_gpu_code(const ObjectFile& object);

// The targets in a file's fatbin section; empty when it has none.
GpuCode read_gpu_code(Reader& reader, const ObjectFile& object);

}  // namespace cudamedic
