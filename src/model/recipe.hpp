#pragma once

#include "model/goal.hpp"

namespace cudamedic::inline model {

// How one package is built. data/recipes.toml describes the fields.
struct Recipe {
  struct Edit {
    std::string file, old_text, new_text;
  };
  struct Adjustment {
    std::vector<Requirement> when;
    std::string why;
    std::map<std::string, std::string> set, add;
    Strings options;
    std::vector<Edit> edits;
  };

  std::string name, versions, goal;
  Strings aliases, markers;
  std::string pypi, git, tag, folder, module;
  bool has_wheels = false;
  std::string wheel_component, follows;
  Strings replaces, tools;
  std::vector<Requirement> requirements;
  Version min_cuda;
  int lowest_sm = 0;
  std::vector<Adjustment> adjustments;
};

// The answer to `cudamedic build`.
struct BuildOutcome {
  std::string target;
  std::string route;    // published, cache or source; empty when it got to none.
  std::string product;  // The wheel, the rock, or CMake's build folder.
  std::string log;
  bool is_installed = false;
  Strings adjustments;
  std::vector<AppliedPort> ports;
  std::string patch;  // Only when it is asked for.
  GpuCode gpu_code;
  std::vector<Finding> findings;
};

struct BuildProgress {
  std::int64_t done = 0;
  std::int64_t total =
      0;  // Zero when the build does not say, and -100 when `done` is a percentage.
  std::int64_t memory = 0;
  std::int64_t seconds = 0;
};

}  // namespace cudamedic::inline model
