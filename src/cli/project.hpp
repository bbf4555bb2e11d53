#pragma once

#include <optional>

#include "base/result.hpp"
#include "knowledge/knowledge.hpp"
#include "model/machine.hpp"

namespace cudamedic {

// The cudamedic.toml in the working folder or the nearest above it, with its lock. Another user's
// file in a folder above goes to `skipped` when it is broken, or when anyone could have put it
// there.
Result<std::optional<Project>> find_project(const Platform& platform, const Knowledge& knowledge,
                                            std::vector<Unchecked>& skipped);

std::string lock_path(const Project& project);

}  // namespace cudamedic
