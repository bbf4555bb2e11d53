#pragma once

// The shapes of the files in data/, whose comments describe each field.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model/goal.hpp"

namespace cudamedic {

struct SmRange {
  int lowest = 0;
  int highest = 0;  // Zero when the range is unknown.

  [[nodiscard]] bool holds(int sm) const { return sm >= lowest && sm <= highest; }
};

struct CudaTable {
  struct Release {
    Version version, driver, floor, gcc, clang, ptx, glibc, oldest_gcc;
    SmRange targets;
  };
  struct LateTarget {
    int sm = 0;
    std::string versions;
  };
  struct HeaderClash {
    std::string function;
    Version glibc;
    std::string cuda;
  };
  struct BrokenCompiler {
    std::string gcc, cuda, why;
    std::string torch;  // Set where it is torch that refuses.
  };

  std::vector<Release> releases;
  std::vector<LateTarget> late_targets;
  std::vector<int> tegra_targets;
  Version ccbin_variable_since;
  std::vector<HeaderClash> header_clashes;
  std::vector<BrokenCompiler> broken_compilers;
};

struct DriverTable {
  struct Generation {
    std::string name;
    SmRange targets;
    int first_branch = 0;
    int last_branch = 0;
    std::string module;
  };
  struct JetPack {
    Version l4t, cuda;
    std::string version;
    Version cudnn, tensorrt;
  };
  struct SwitchTrace {
    std::string tool, file, holds, command;
  };

  std::vector<Generation> generations;
  Strings no_forward_compatibility;
  std::vector<JetPack> jetpacks;
  std::map<std::string, int> tegra_chips;
  std::vector<SwitchTrace> graphics_switches;
  std::string repository_key;
  std::string retired_repository_key;
};

struct GpuTable {
  struct Chip {
    std::string name;
    int sm = 0;
    std::vector<std::pair<int, int>> ranges;
    std::map<std::string, std::string> devices;
  };

  std::vector<Chip> chips;
};

struct LibraryFamily {
  struct LowestSm {
    std::string versions;
    int sm = 0;
    bool is_disputed = false;
  };

  std::string name, title;
  Strings files, symbols;
  std::vector<std::pair<Version, std::string>> sonames;
  std::string wheel, conda, system;
  bool keeps_wheel_suffix = false;
  Strings headers, version_macros, variables, folders;
  std::string version_function;
  std::vector<LowestSm> lowest_sm;

  // Whether it is installed apart from the toolkit, with a version of its own.
  [[nodiscard]] bool stands_alone() const { return !headers.empty(); }
  [[nodiscard]] bool is_driver() const { return name == "driver"; }
};

struct LibraryTable {
  struct Opens {
    std::string by;
    Strings names;
    bool is_versioned = false;
    bool is_optional = false;
  };

  std::vector<LibraryFamily> families;
  std::vector<Opens> opens;
};

struct Framework {
  struct Load {
    std::string file;
    bool is_global = false;
    bool is_deferred = false;
    bool is_fallback = false;  // Only when the entry before it matches no file.
  };

  std::string name, folder, version_file, preload_script, opener;
  Strings distributions, opens, gpu_code;
  std::vector<Load> loads;
  bool finds_wheels = false;
  bool always_preloads = false;
};

struct FrameworkTable {
  struct Companion {
    std::string name, versions;
    int torch_major = 0;
    int minor_offset = 0;
  };
  struct Build {
    std::string framework, versions;
    Version cuda, cudnn;
  };
  struct TorchIndex {
    Version cuda, newest;
    SmRange targets;
  };

  std::vector<Framework> frameworks;
  Strings listed_packages, exclusive_packages;
  std::vector<Companion> companions;
  std::vector<Build> builds;
  std::vector<TorchIndex> torch_indexes;
  Version torch_ccbin_since;
  std::vector<CudaTable::BrokenCompiler> torch_refused_compilers;
  std::map<std::string, std::string> torch_arch_entries;  // A pattern to the releases that read it.
};

struct GoalTable {
  struct Entry {
    Goal goal;
    std::vector<VersionRule> requirements_on_jetson;
  };
  struct Tool {
    std::string name, title;
    Strings programs, headers;
    std::map<std::string, std::string> packages;
    Fix advice;
  };

  std::int64_t job_memory = 0;
  std::vector<Entry> goals;
  std::vector<Tool> tools;
};

struct ApiChange {
  Strings names;
  std::string component, last, first, cause, instead;
};

// For each interface, a status's name by its number.
using StatusTable = std::map<std::string, std::map<std::string, std::string>>;

}  // namespace cudamedic
