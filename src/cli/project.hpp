#pragma once

#include <optional>

#include "catalog/catalog.hpp"
#include "model/machine.hpp"
#include "util/result.hpp"

namespace cudamedic {

// The cudamedic.toml in the working folder or the nearest above it, with its lock. Another user's
// file goes to `skipped` when anyone could have put it there, or when it is in a folder above and
// broken.
Result<std::optional<Project>> find_project(const Platform& platform, const Catalog& catalog,
                                            std::vector<Unchecked>& skipped);

std::string lock_path(const Project& project);

}  // namespace cudamedic
