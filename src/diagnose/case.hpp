#pragma once

#include <string>
#include <vector>

#include "catalog/compatibility.hpp"
#include "diagnose/load_failures.hpp"
#include "model/goal.hpp"
#include "model/machine.hpp"

namespace cudamedic {

// A machine and a goal, with the readings of them that several rules share.
struct Case {
  Case(const Machine& surveyed, const Goal& wanted, const Catalog& tables);

  // Whether the goal's build goes through torch.
  [[nodiscard]] bool builds_with_torch() const;
  [[nodiscard]] bool builds_with_cmake() const;
  // Whether it goes through an installed torch's cpp_extension, with that release's own checks.
  [[nodiscard]] bool builds_with_cpp_extension() const;
  // Whether that accepts this entry of TORCH_CUDA_ARCH_LIST.
  [[nodiscard]] bool torch_reads(std::string_view entry) const;
  // What torch's CMake files would pick; null unless the goal's build may read them.
  [[nodiscard]] const BuildPrediction* torch_cmake_build() const;
  // Whether the build's toolkit is one that the goal can keep. Faults of one that has to be
  // replaced anyway are not worth reporting.
  [[nodiscard]] bool keeps_toolkit() const;
  // Whether CUDA of this version meets the goal, and the torch that it builds against.
  [[nodiscard]] bool suits_goal(const Version& cuda) const;
  // Whether the goal's source is known to fail with it.
  [[nodiscard]] bool breaks_goal(const Version& cuda) const;
  // Whether the driver and the GPUs can run what it builds.
  [[nodiscard]] bool runs_here(const Version& cuda) const;
  // The CUDA version to install when no toolkit suits the goal.
  [[nodiscard]] Version wanted_cuda() const;
  // The version of a goal's component, as the build would find it.
  [[nodiscard]] Version component_version(const std::string& component) const;

  // Whether this machine's own kernel decides if nvidia.ko loads: not in a container, on WSL2 or
  // Jetson, or under an assumed driver.
  [[nodiscard]] bool manages_kernel_module() const;
  // Whether a GPU is waiting for a kernel module that is not loaded.
  [[nodiscard]] bool lacks_kernel_module() const;
  // A visible GPU that cannot use the forward-compatibility libcuda, or null.
  [[nodiscard]] const Gpu* consumer_gpu() const;

  // "CUDA_HOME=/opt/cuda, set at ~/.bashrc:12". With `entry`, that one entry of a list.
  [[nodiscard]] std::string setting(const std::string& name, const std::string& entry = "") const;
  // The entries of a list, as written, that lead to `path`.
  [[nodiscard]] Strings entries_for(const std::string& name, const std::string& path) const;
  // The file and line behind a setting, or empty.
  [[nodiscard]] std::string origin(const std::string& name, const std::string& entry = "") const;
  // Why the build picks its toolkit.
  [[nodiscard]] std::string toolkit_reason(const BuildPrediction& prediction) const;
  // Why the loader picks a file.
  [[nodiscard]] std::string loader_reason(const std::string& path, const std::string& rule) const;

  // NOLINTBEGIN(*-avoid-const-or-ref-data-members): it lives within one call.
  const Machine& machine;
  const Goal& goal;
  const Catalog& catalog;
  // NOLINTEND(*-avoid-const-or-ref-data-members)
  std::vector<const Gpu*> gpus;  // The visible ones.
  const Package* torch = nullptr;
  BuildPrediction build;
  const Toolkit* toolkit = nullptr;  // The build's, if it has an nvcc.
  const Stack* stack = nullptr;      // The one that an environment is being planned around.
  std::vector<LoadFailure> load_failures;
};

}  // namespace cudamedic
