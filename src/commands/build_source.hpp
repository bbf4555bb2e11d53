#pragma once

// Compiling a package, when no published wheel will do.

#include "build/compile.hpp"
#include "build/product_check.hpp"
#include "commands/build_plan.hpp"
#include "os/descriptor.hpp"

namespace cudamedic::commands {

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

// Compiles, and checks the product. A failure of either is reported, and gives no `check`.
Result<BuildProduct> compile_source(const BuildRequest& request, const BuildPlan& plan,
                                    const PreparedBuild& prepared, Surveyor& surveyor,
                                    Reporter& reporter);

}  // namespace cudamedic::commands
