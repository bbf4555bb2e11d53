#pragma once

#include "util/text.hpp"
#include "version/version.hpp"

namespace cudamedic::inline model {

struct GpuTarget {
  int sm = 0;          // Compute capability 8.6 is 86.
  char suffix = '\0';  // 'a' for that GPU only, 'f' for its family.
  Version ptx_isa;     // Of PTX, where known.
};

struct GpuCode {
  std::vector<GpuTarget> cubin;
  std::vector<GpuTarget> ptx;

  [[nodiscard]] bool empty() const { return cubin.empty() && ptx.empty(); }
  [[nodiscard]] Strings cubin_names() const;  // "sm_90a"
  [[nodiscard]] Strings ptx_names() const;    // "compute_120"
  [[nodiscard]] Strings names() const;
};

// Reads "sm_90a", "compute_86", "8.6", "86" and "8.6+PTX".
std::optional<GpuTarget> parse_gpu_target(std::string_view text);
// Reads a list such as "sm_50 sm_60 compute_60".
GpuCode parse_gpu_code(const Pieces& names);
// 86 as "8.6"; empty for 0.
std::string capability_text(int sm);

}  // namespace cudamedic::inline model
