#pragma once

#include "catalog/catalog.hpp"
#include "model/comparison.hpp"

namespace cudamedic::fleet {

// The machine as named values, from the GPU up, with what `doctor` finds on it.
Examined examine(const Machine& machine, const Goal& goal, const Catalog& catalog);
Examined examine(const Machine& machine, std::vector<Finding> findings, const Catalog& catalog);

}  // namespace cudamedic::fleet
