#pragma once

#include <optional>

#include "base/result.hpp"
#include "knowledge/knowledge.hpp"
#include "model/machine.hpp"

namespace cudamedic {

// The cudamedic.toml in the working folder or the nearest above it, with its lock. Another user's
// file goes to `skipped` when anyone could have put it there, or when it is in a folder above and
// broken.
Result<std::optional<Project>> find_project(const Platform& platform, const Knowledge& knowledge,
                                            std::vector<Unchecked>& skipped);

std::string lock_path(const Project& project);

}  // namespace cudamedic
