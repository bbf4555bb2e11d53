#pragma once

#include "version/version.hpp"

namespace cudamedic::inline version {

// The CUDA version in the first tag of a version, name, extra or conda build string: 12.1 in
// "2.4.0+cu121", 12 in "nvidia-cublas-cu12" and "cupy-cuda12x", 11.3 in "py3.9_cuda11.3_cudnn8".
Version cuda_in_tag(std::string_view text);

}  // namespace cudamedic::inline version
