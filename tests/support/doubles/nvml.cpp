// libnvidia-ml.so.1 for one GPU of 16 GiB. The file GPU_USE holds pairs of a process and its MiB.

#include <cstdint>
#include <fstream>
#include <string>
#include <vector>

#include "fault.hpp"

namespace {

struct Process {
  unsigned id;
  std::uint64_t memory;
  unsigned gpu_instance, compute_instance;
};

std::vector<Process> processes() {
  std::vector<Process> all;
  std::ifstream file(std::getenv("GPU_USE") == nullptr ? "" : std::getenv("GPU_USE"));
  for (Process next{}; file >> next.id >> next.memory;)
    all.push_back({next.id, next.memory << 20U, ~0U, ~0U});
  return all;
}

}  // namespace

DOUBLE nvmlInit_v2() { return finish(__func__); }
DOUBLE nvmlDeviceGetHandleByIndex_v2() { return 0; }

DOUBLE nvmlDeviceGetCount_v2(unsigned* count) {
  *count = 1;
  return 0;
}

DOUBLE nvmlDeviceGetMemoryInfo(void* /*device*/, std::uint64_t* memory) {
  if (const auto* use = std::getenv("GPU_USE"))
    std::ofstream(std::string(use) + ".samples", std::ios::app) << '.';
  memory[0] = std::uint64_t{16} << 30U;
  memory[2] = 300U << 20U;
  for (const auto& process : processes()) memory[2] += process.memory;
  return finish(__func__);
}

DOUBLE nvmlDeviceGetComputeRunningProcesses_v2(void* /*device*/, unsigned* count, Process* found) {
  *count = 0;
  for (const auto& process : processes()) found[(*count)++] = process;
  return finish(__func__);
}
