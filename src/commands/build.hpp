#pragma once

// The stages of `build`: reading the source, planning its environment, compiling it, and
// installing the product.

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
                      const Machine& machine, const std::vector<AppliedPort>& ports);

// Reports the adjustments and the ports that compiling would start with. It writes nothing.
Result<BuildOutcome> foresee_changes(const BuildRequest& request, const BuildPlan& plan,
                                     Reporter& reporter);

struct BuildProduct {
  BuildOutcome outcome;
  std::optional<build::ProductCheck> check;  // Set when the product is fit to use.
  std::shared_ptr<os::Descriptor> lock;      // Keeps another build from replacing it.
};

// Takes the product from the cache, or compiles a ported copy, and checks it. A failure of either
// is reported, and leaves `check` empty.
Result<BuildProduct> compile_source(const BuildRequest& request, const BuildPlan& plan,
                                    Surveyor& surveyor, Reporter& reporter);

// A product that has passed its check, with everything needed to install it.
struct Deliverable {
  BuildOutcome outcome;
  build::ProductCheck check;
  build::BuildTarget target;    // With the recipe that its source turned out to have.
  os::Environment environment;  // The one that it was built in.
  Strings more_requirements;    // To install with it.
  std::string checkout;         // The folder of its build files.
  std::string restore_line;     // Puts back what compiling has overwritten.
};

struct BuildResult {
  Exit exit = Exit::done;
  BuildOutcome outcome;
};

// Installs the product, or saves it, or says where it is.
Result<BuildResult> deliver_product(const BuildRequest& request, const Deliverable& product,
                                    const Host& host, Reporter& reporter);

// A new folder for the files that a build replaces.
std::string backup_folder(const os::Environment& environment);

}  // namespace cudamedic::commands
