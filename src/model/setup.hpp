#pragma once

// What `cudamedic setup` plans, and what came of it.

#include "model/check.hpp"
#include "model/resolution.hpp"

namespace cudamedic::inline model {

struct ChangedPin {
  std::string name, wanted, chosen, reason;
};

// A package that is installed from a wheel.
struct PinnedPackage {
  std::string name, version;
  Strings hashes;        // Of the files that would do.
  std::string location;  // Its address or path, unless an index serves it.
  std::string url;       // Of the best file.
  std::int64_t size = 0;
  std::string uploaded;  // As 2024-01-31.
  bool has_wheel = true;
  bool is_compiled = false;
  Strings required_by;
};

// A package that is built here.
struct PlannedSource {
  std::string name, version;
  // A path from the project's folder, a git address with its commit, or an archive's address. Empty
  // for an index's source archive, and for a package that `build` knows by its name.
  std::string location;
  Strings hashes;
  std::string folder;  // Where its source is now, if anywhere.
  std::string archive;
  Strings build_requirements;
  Strings modules;
  int cuda_files = 0;
  bool is_in_place = false;
  bool is_extension = false;  // It goes through `build`.
  bool needs_environment = false;
  std::string route;  // As BuildOutcome has it, or "failed".

  [[nodiscard]] bool is_local() const { return location.starts_with('.'); }
  [[nodiscard]] std::string title() const { return is_local() ? location : name; }
};

struct CondaPackage {
  std::string name, version, url, sha256;
  std::int64_t size = 0;
};

struct SetupPlan {
  std::string inputs;  // A hash of what the project asks for.
  Strings files;
  std::string date;  // Unpinned packages are no newer, unless something needs that.
  std::string gpus;  // As "sm_86,sm_90".
  Version python;
  std::string interpreter;  // Empty when conda or uv has to get one.
  std::vector<ResolvedComponent> stack;
  std::vector<PinnedPackage> packages;
  std::vector<PlannedSource> sources;  // In the order of their builds.
  std::vector<CondaPackage> conda_packages;
  Strings indexes, find_links;  // The project's own, as far as they are used.
  Strings overridden;           // Packages whose version is not what others require of it.
  Version toolkit;              // The CUDA that compiles, or whose libraries a framework lacks.
  std::vector<Part> parts;      // Of that toolkit, unless the machine has it.
  bool compiles_at_run_time = false;
  bool needs_library_path = false;  // A framework does not look in NVIDIA's wheels by itself.
  std::vector<ChangedPin> changed_pins;
  std::vector<LeftOut> added;  // What the authors forgot to list.
  std::vector<LeftOut> left_out;
  Strings notes;
  bool is_solved = false;  // False when it comes from the tables alone.

  [[nodiscard]] const ResolvedComponent* component(std::string_view name) const {
    return find_named(stack, name);
  }
  [[nodiscard]] bool compiles_cuda() const {
    return compiles_at_run_time || any(sources, &PlannedSource::is_extension);
  }
};

struct SetupOutcome {
  SetupPlan plan;
  std::string folder, environment;
  std::string fingerprint;  // Of the files, the options and the packages that it was checked with.
  std::vector<Check> checks;
  bool is_applied = false;
  bool is_ready = false;
};

// An address without credentials or a query, or a path from the project's folder `top`.
std::string portable_location(const std::string& location, const std::string& top);
// The plan with all of its locations so, for a file that others may read.
SetupPlan portable_plan(SetupPlan plan, const std::string& top);

}  // namespace cudamedic::inline model
