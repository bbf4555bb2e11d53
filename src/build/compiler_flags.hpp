#pragma once

// The changes that `build` makes to a project's compiler commands. Each takes the arguments
// without the program.

#include "model/gpu_code.hpp"

namespace cudamedic::build {

struct TargetPolicy {
  GpuCode targets;
  // What the source compares __CUDA_ARCH__ with, as compute capabilities.
  std::vector<int> thresholds;
  std::vector<int> singled_out;  // Those that it compares with by ==.
  // How many architectures one nvcc may compile at once. Zero when it has no --threads.
  std::int64_t threads = 0;
};

// An nvcc command for the targets alone. A variant such as sm_90a, or an architecture that the
// source singles out, is kept for a target that runs it. A target older than all that the command
// names is replaced by the oldest of those if `keeps_minimum` is set, or if the source compiles
// differently between the two.
Strings for_targets(const Strings& arguments, const TargetPolicy& policy, bool keeps_minimum);

// A warning that only a newer compiler gives must not stop the build.
Strings without_fatal_warnings(const Strings& arguments, bool is_nvcc);

// The file that the command compiles; empty when it only links, or asks for a version.
std::string compiled_file(const Strings& arguments);

}  // namespace cudamedic::build
