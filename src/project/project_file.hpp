#pragma once

// A project's TOML files: cudamedic.toml with its lock, and pyproject.toml.

#include "catalog/catalog.hpp"
#include "model/machine.hpp"
#include "util/result.hpp"

namespace cudamedic::project {

inline constexpr std::string_view kProjectFile = "cudamedic.toml";
inline constexpr std::string_view kLockFile = "cudamedic.lock";

// The file comes with other people's code, so it may hold only specs and a package source's name.
Result<Project> read_project_file(const std::string& path, std::string_view text);
std::string write_project_file(const Project& project);

struct ProjectSearch {
  Result<std::optional<Project>> project;  // An error means that its file or lock is broken.
  std::vector<Unchecked> skipped;
};

// Finds the cudamedic.toml in the working folder or the nearest above it, with its lock. Another
// user's file is skipped when anyone could have put it there, or when it is in a parent folder and
// is broken.
ProjectSearch find_project(const Platform& platform, const Catalog& catalog);

std::string lock_path(const Project& project);

}  // namespace cudamedic::project
