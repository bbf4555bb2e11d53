#pragma once

#include <unordered_map>

#include "model/comparison.hpp"

namespace cudamedic::fleet {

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
