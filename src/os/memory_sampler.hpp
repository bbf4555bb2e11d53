#pragma once

#include "os/descriptor.hpp"
#include "util/memory_sample.hpp"

namespace cudamedic::os {

// Samples the GPUs' memory through NVML, in a child process. The descendants of this process
// count as the command.
class MemorySampler {
 public:
  // Returns once the first sample is taken.
  static Result<MemorySampler> start(const std::string& nvml_path);

  std::vector<MemorySample> stop();

 private:
  MemorySampler(pid_t child, Descriptor record) : child_(child), record_(std::move(record)) {}

  pid_t child_;
  Descriptor record_;
};

}  // namespace cudamedic::os
