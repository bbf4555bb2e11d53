#pragma once

#include "model/build_prediction.hpp"
#include "model/finding.hpp"
#include "model/port.hpp"
#include "model/requirement.hpp"

namespace cudamedic::inline model {

// A stack on which a goal's source does not compile as published.
struct Breakage {
  Requirement when;
  bool is_certain = true;
  std::string why;
  Remedy remedy;
  bool is_mended = false;  // By `cudamedic build`.
};

// What the build files of a source folder say.
struct SourceFolder {
  std::string path;
  bool hides_torch = false;  // pip's isolated build would lack it.
  std::string objects;       // What setuptools last compiled.
  std::int64_t objects_written = 0;
  std::string objects_torch;  // The folder of the torch that they were compiled against.
  std::string cmake_cache;
  std::string cached_nvcc;         // With its links followed; as written when it is gone.
  std::vector<int> architectures;  // Those that its setup.py names whatever the toolkit.
  std::vector<AppliedPort> ports;  // Those that `build` would start with.
};

// What the user wants to do with the machine. A default Goal only runs what is installed.
struct Goal {
  std::string name;
  std::string title;
  Strings aliases;
  bool builds = false;
  std::optional<BuildSystem> system;  // Unset: whichever suits the machine.
  Strings markers;                    // Files that identify its source folder.
  Strings tools;
  Strings libraries;
  std::vector<Requirement> requirements;
  std::vector<Requirement> tested_with;  // What a default plan takes, where that runs.
  std::vector<Requirement> pins;  // Of Python and the frameworks, in a folder's dependency files.
  Version min_cuda;
  std::vector<Breakage> breakages;
  std::string distribution;  // "ubuntu 18.04"
  std::string force_cuda;    // The variable or option that stops a silent CPU-only build.
  int heavy_sources = 0;     // How many of its files can compile at once; zero is unknown.
  int fixed_jobs = 0;
  std::optional<SourceFolder> folder;

  // The first about this component, or null.
  [[nodiscard]] const Requirement* requirement(std::string_view component) const {
    return find_named(requirements, component);
  }
};

}  // namespace cudamedic::inline model
