#pragma once

// Machines as facts, their differences, and the groups of a fleet.

#include <unordered_map>

#include "catalog/catalog.hpp"
#include "model/comparison.hpp"

namespace cudamedic::fleet {

// The machine as named values, from the GPU up, with what `doctor` finds on it.
Examined examine(const Machine& machine, const Goal& goal, const Catalog& catalog);
Examined examine(const Machine& machine, std::vector<Finding> findings, const Catalog& catalog);

// The differences, starting with those that explain a new finding.
Comparison compare_stacks(const Examined& before, const Examined& after);

// Groups machines as they arrive, and keeps one representative of each group.
class FleetGrouper {
 public:
  void add(const std::string& host, Examined stack);
  void skip(const std::string& host, const std::string& reason) {
    fleet_.skipped.push_back({host, reason});
  }
  void note(const std::string& host, const std::string& reason) {
    fleet_.notes.push_back({host, reason});
  }

  Fleet finish() &&;

 private:
  Fleet fleet_;
  std::unordered_map<std::string, std::size_t> places_, counts_;
};

}  // namespace cudamedic::fleet
