#pragma once

#include "model/installed.hpp"

namespace cudamedic::inline model {

enum class BuildSystem : std::uint8_t {
  torch_extension,  // torch.utils.cpp_extension
  torch_cmake,      // find_package(Torch)
  cmake_language,   // project(... CUDA)
  cmake_toolkit,    // find_package(CUDAToolkit)
  cmake_find_cuda,  // find_package(CUDA)
};

inline constexpr std::array kBuildSystems = {
    BuildSystem::torch_extension, BuildSystem::torch_cmake, BuildSystem::cmake_language,
    BuildSystem::cmake_toolkit, BuildSystem::cmake_find_cuda};

// The name that data files and JSON use.
std::string_view build_system_name(BuildSystem system);

// Something that a build picks, and the rule that picks it.
struct Choice {
  std::string path;
  std::string reason;  // A variable's name, or a description.
  Version version;
};

// A toolkit's file that torch's CMake files spell out.
struct HardcodedPath {
  std::string path;
  bool exists = false;
  Version cuda;  // Of the toolkit that is there.
};

// What one build system would use if it were started now.
struct BuildPrediction {
  BuildSystem system = BuildSystem::torch_extension;
  Choice home;
  bool has_nvcc = false;
  std::string toolkit;  // The path of the Toolkit that `home` leads to.
  Compiler compiler;    // The one that nvcc calls.
  std::string compiler_reason;
  bool needs_cudnn = false;
  Choice cudnn_header;
  Choice cudnn_library;
  Strings cudnn_variables;  // Those that its search reads.
  std::vector<HardcodedPath> hardcoded;
  bool is_lone_link = false;  // Its nvcc is a link, away from the rest of its toolkit.
};

}  // namespace cudamedic::inline model
