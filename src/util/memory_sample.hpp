#pragma once

#include <cstdint>

namespace cudamedic::inline util {

// One GPU's memory at one moment, in bytes.
struct MemorySample {
  double seconds = 0;
  int gpu = 0;
  std::int64_t total = 0;
  std::int64_t used = 0;
  std::int64_t own = 0;     // By the command's processes.
  std::int64_t others = 0;  // By processes known not to belong to the command.
  bool is_opaque = false;   // Some use could not be attributed to a visible process.
};

}  // namespace cudamedic::inline util
