#pragma once

// What `build` finds out before it compiles.

#include "build/fetch.hpp"
#include "build/project_kind.hpp"
#include "build/source_tree.hpp"
#include "commands/commands.hpp"

namespace cudamedic::commands {

// The inputs of one `build`. Its stages only read them.
struct BuildRequest {
  const BuildOptions& options;
  const Catalog& catalog;
  os::Environment environment;  // The user's, before any plan.
  build::BuildTarget target;
  Machine machine;
  build::Downloads downloads;
};

// What is known of a package's source before it is copied.
struct BuildSource {
  std::string folder;  // Empty while only its recipe is known.
  const Recipe* recipe = nullptr;
  std::string top, within;  // The folder that is copied, and the package's place in it.
  build::SourceListing listing;
  build::ProjectKind kind;
  Goal goal;
  bool uses_cuda = true;

  // Where the build files are, in the source or in a copy of it.
  [[nodiscard]] std::string inner(const std::string& path) const;
};

Result<BuildSource> read_source(const BuildRequest& request, const std::string& folder);

struct BuildPlan {
  BuildSource source;
  os::Environment environment;
  Machine machine;                 // As it is in that environment.
  std::vector<Finding> obstacles;  // What would make the build fail. Empty with --force.
};

// Plans the environment for compiling the source, and reports any obstacles.
Result<BuildPlan> plan_build(const BuildRequest& request, BuildSource source, Surveyor& surveyor,
                             Reporter& reporter);

}  // namespace cudamedic::commands
