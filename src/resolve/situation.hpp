#pragma once

#include "catalog/catalog.hpp"
#include "model/machine.hpp"

namespace cudamedic::resolve {

// A machine and a goal: what every choice is made for. The members after the references start as
// the machine has them, and can be set to ask what would hold after a change.
struct Situation {
  Situation(const Machine& surveyed, const Goal& wanted, const Catalog& tables);

  [[nodiscard]] bool builds_with_torch() const;
  [[nodiscard]] bool builds_with_cmake() const;
  // Whether the build goes through an installed torch's cpp_extension, with that release's checks.
  [[nodiscard]] bool builds_with_cpp_extension() const;
  // Whether cpp_extension accepts this entry of TORCH_CUDA_ARCH_LIST.
  [[nodiscard]] bool torch_reads(std::string_view entry) const;
  // What torch's CMake files would pick; null unless the goal's build may read them.
  [[nodiscard]] const BuildPrediction* torch_cmake_build() const;

  // Whether the goal can keep the build's toolkit. Faults of a toolkit that has to be replaced
  // anyway are not worth reporting.
  [[nodiscard]] bool keeps_toolkit() const;
  // Whether this CUDA version meets the goal, and matches the torch that it builds against.
  [[nodiscard]] bool suits_goal(const Version& cuda) const;
  // Whether the goal's source is known to fail with it.
  [[nodiscard]] bool breaks_goal(const Version& cuda) const;
  // Whether the driver and the GPUs can run what it builds.
  [[nodiscard]] bool runs_here(const Version& cuda) const;
  // The version of a component, as the build would find it.
  [[nodiscard]] Version component_version(const std::string& component) const;

  // Whether this machine's own kernel decides if nvidia.ko loads: not in a container, on WSL2 or
  // Jetson, or under an assumed driver.
  [[nodiscard]] bool manages_kernel_module() const;

  const Machine& machine;
  const Goal& goal;
  const Catalog& catalog;
  std::vector<const Gpu*> gpus;  // The visible ones.
  Version driver;                // The version that decides which CUDA runs.
  const Package* torch = nullptr;
  BuildPrediction build;
  const Toolkit* toolkit = nullptr;  // The build's, if it has an nvcc.
  const Stack* stack = nullptr;      // The one that an environment is being planned around.
};

}  // namespace cudamedic::resolve
