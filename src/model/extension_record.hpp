#pragma once

#include "util/text.hpp"

namespace cudamedic::inline model {

// What `build` leaves with a distribution that it has installed, for `verify`.
struct ExtensionRecord {
  Strings modules;  // To import, in this order.
  Strings files;    // The compiled ones: from site-packages, or absolute where they lie elsewhere.
  bool has_gpu_code = false;
};

}  // namespace cudamedic::inline model
