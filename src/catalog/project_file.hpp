#pragma once

// A project's TOML files. They are read here because only this folder compiles the TOML library.

#include "model/store.hpp"
#include "util/result.hpp"

namespace cudamedic {

inline constexpr std::string_view kProjectFile = "cudamedic.toml";
inline constexpr std::string_view kLockFile = "cudamedic.lock";

// It comes with other people's code, so it holds only specs and a source's name.
Result<Project> read_project_file(const std::string& path, std::string_view text);
std::string write_project_file(const Project& project);

struct PythonBuildSystem {
  std::string backend;
  Strings backend_path, requirements;
  bool has_project = false;
};

// Of a pyproject.toml. What cannot be read is left for the build to complain of.
PythonBuildSystem read_build_system(std::string_view text);

}  // namespace cudamedic
