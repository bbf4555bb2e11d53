#pragma once

#include "model/finding.hpp"
#include "util/memory_sample.hpp"

namespace cudamedic::inline model {

// How a command used one GPU.
struct MemoryUse {
  enum class Shape : std::uint8_t { unused, too_short, level, one_step, growing };

  int gpu = 0;
  Shape shape = Shape::unused;
  std::vector<std::int64_t> curve;  // Its peak in each of some equal spans.
  double seconds = 0;
  std::int64_t total = 0, peak = 0, others = 0;
  std::int64_t growth = 0;  // After its start.
  bool has_stopped = false;
  double step_at = 0;
  bool is_estimated = false;
};

}  // namespace cudamedic::inline model
