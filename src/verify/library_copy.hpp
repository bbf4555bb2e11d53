#pragma once

#include "diagnose/case.hpp"
#include "os/environment.hpp"
#include "os/reader.hpp"

namespace cudamedic::verify {

// The copy of cuBLAS, cuDNN, TensorRT or NCCL that this environment's programs get.
struct LibraryCopy {
  std::string path;    // Empty when there is none.
  std::string header;  // Empty when a build with the toolkit would have none.
  Strings companions;  // What a framework would open before it.
};

// `toolkit` may be null.
LibraryCopy find_library_copy(const diagnose::Case& c, const Toolkit* toolkit,
                              const Component& family, const os::Environment& environment,
                              os::Reader& reader);

}  // namespace cudamedic::verify
