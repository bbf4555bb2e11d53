#pragma once

#include "catalog/catalog.hpp"
#include "model/comparison.hpp"

namespace cudamedic::fleet {

// The machine as named values, from the GPU up, with what `doctor` finds on it.
Examined examine(const Machine& machine, const Goal& goal, const Catalog& catalog);
Examined examine(const Machine& machine, std::vector<Finding> findings, const Catalog& catalog);

// The differences, starting with those that explain a new finding.
Comparison compare_stacks(const Examined& before, const Examined& after);

}  // namespace cudamedic::fleet
