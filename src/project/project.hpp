#pragma once

#include <optional>

#include "catalog/catalog.hpp"
#include "model/machine.hpp"
#include "util/result.hpp"

namespace cudamedic::project {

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
