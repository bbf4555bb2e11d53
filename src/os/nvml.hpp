#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "util/result.hpp"
#include "util/text.hpp"

namespace cudamedic::os {

struct NvmlDevice {
  std::string name;
  std::string uuid;
  int sm = 0;
  Strings mig_uuids;
};

struct NvmlAnswer {
  std::string driver_version;
  std::vector<NvmlDevice> devices;
};

// Asks the NVML library at `path`, in a child process. It never starts CUDA.
Result<NvmlAnswer> ask_nvml(const std::string& path, std::chrono::milliseconds limit);

}  // namespace cudamedic::os
