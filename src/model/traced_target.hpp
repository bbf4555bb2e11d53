#pragma once

#include <string>

#include "model/gpu_code.hpp"
#include "model/load_trace.hpp"

namespace cudamedic::inline model {

// The answer to `cudamedic trace`.
struct TracedTarget {
  std::string path;
  std::string interpreter;  // Empty unless it is a Python module.
  Strings skipped;  // A package's modules that need a missing library from outside the CUDA stack.
  LoadTrace trace;
  GpuCode gpu_code;

  [[nodiscard]] bool loads() const {
    for (const auto& library : trace.libraries) {
      if (library.fails()) return false;
    }
    return trace.undefined.empty() && trace.missing_versions.empty();
  }
};

}  // namespace cudamedic::inline model
