#pragma once

#include "model/machine.hpp"

namespace cudamedic::inline model {

// One thing about a machine, in a form that can be compared with another's.
struct StackFact {
  std::string layer;  // One of kStackLayers, or Packages, System or Environment.
  std::string name;
  std::string value;
  bool is_version = false;  // Whether it tells a fleet's groups apart.
};

inline constexpr std::array<std::string_view, 6> kStackLayers = {
    "GPU", "Driver", "Toolkit", "Libraries", "Frameworks", "Extensions"};

// The value of a library that does not load.
inline constexpr const char* kNotFound = "not found";

struct Examined {
  std::vector<StackFact> facts;
  std::vector<Finding> findings;
  std::map<std::string, std::string> layers;  // Where each finding's id breaks the stack.
};

struct Difference {
  std::string layer, name;
  std::string before, after;  // Empty where there is no such thing.
  Strings explains;           // The ids of new findings that it bears on.
};

struct Comparison {
  std::string before, after;  // What the two are called.
  std::vector<Difference> differences;
  std::vector<Finding> new_findings, gone_findings;
};

struct FleetGroup {
  Strings hosts;
  std::string range;                    // "gpu[001-198]"
  Examined stack;                       // Of one of its hosts.
  std::vector<Difference> differences;  // From the largest group.
};

// A host or a file, and what was the matter with it.
struct FleetRemark {
  std::string host, reason;
};

struct Fleet {
  std::vector<FleetGroup> groups;  // Largest first.
  std::vector<FleetRemark> skipped, notes;
};

struct BugReport {
  Machine machine;
  std::string goal;
  Examined stack;
  std::optional<Explanation> log;
};

}  // namespace cudamedic::inline model
