#pragma once

// The stages of `build`: reading the source, planning its environment, and compiling it.

#include "build/compile.hpp"
#include "build/fetch.hpp"
#include "build/product_check.hpp"
#include "commands/commands.hpp"
#include "os/descriptor.hpp"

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
  Machine machine;                // As it is in that environment.
  std::vector<Finding> blockers;  // What would make the build fail. Empty with --force.
};

// Plans the environment for compiling the source, and reports any blocking findings.
Result<BuildPlan> plan_build(const BuildRequest& request, BuildSource source, Surveyor& surveyor,
                             Reporter& reporter);

// The requirements that building the source needs and the Python environment lacks.
Strings missing_tools(const BuildRequest& request, const BuildSource& source,
                      const Machine& machine);

// A private copy of the source, adjusted and ready to compile.
struct PreparedBuild {
  std::string folder;  // Holds the copy, its objects, its log and its product.
  os::Descriptor lock;
  build::Compilation compilation;
  Strings adjustments;  // The reason for each.
};

Result<PreparedBuild> prepare_build(const BuildRequest& request, const BuildPlan& plan,
                                    Reporter& reporter);

struct BuildProduct {
  BuildOutcome outcome;
  std::optional<build::ProductCheck> check;  // Set when the product is fit to use.
};

// Compiles, and checks the product. A failure of either is reported, and leaves `check` empty.
Result<BuildProduct> compile_source(const BuildRequest& request, const BuildPlan& plan,
                                    const PreparedBuild& prepared, Surveyor& surveyor,
                                    Reporter& reporter);

}  // namespace cudamedic::commands
