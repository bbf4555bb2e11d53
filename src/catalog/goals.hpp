#pragma once

#include "catalog/catalog.hpp"
#include "model/platform.hpp"

namespace cudamedic::inline catalog {

// The goal of that name or alias in data/, as it applies on `platform`.
std::optional<Goal> named_goal(const Catalog& catalog, std::string_view name,
                               const Platform& platform);

}  // namespace cudamedic::inline catalog
