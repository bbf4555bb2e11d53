#pragma once

#include <vector>

#include "catalog/signature.hpp"

namespace cudamedic::explain {

// What one line of a log shows, before any machine is looked at.
struct Symptom {
  std::string signature;
  Rank rank = Rank::specific;
  Strings with, without;
  bool has_reader = false;
  LogLine line;
  Facts facts;
  Strings causes;
  std::string message;
  Remedy remedy;          // For the first cause.
  std::string framework;  // With a machine, the remedy is a fitting CUDA build of this instead.
  std::string separate;
  Strings evidence;
  std::vector<LogLine> support;  // Other lines that say more of the same.

  // Empty when the line does not give it.
  [[nodiscard]] std::string fact(const std::string& name) const {
    const auto found = facts.find(name);
    return found == facts.end() ? "" : found->second;
  }
};

// What is kept of a log: the first few lines that each signature matches.
struct LogReading {
  std::vector<std::vector<Symptom>> lines;  // Each with all its readings, in file order.
  Strings matched;                          // Their signatures.
  std::uint64_t line_count = 0;
};

}  // namespace cudamedic::explain
