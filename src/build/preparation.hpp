#pragma once

// What comes before compiling: the findings that block a build, and a recipe's adjustments.

#include "catalog/catalog.hpp"
#include "model/machine.hpp"
#include "os/environment.hpp"
#include "porting/sources.hpp"

namespace cudamedic::build {

// The goal for a package with this recipe, which may be null, and with what its folder says.
Goal build_goal(const Recipe* recipe, Goal of_folder, const Platform& platform,
                const Catalog& catalog);

// The findings that block the build, on a machine that was surveyed in the build's environment.
// Problems that `build` handles by itself are left out.
std::vector<Finding> blocking_findings(const Machine& machine, Goal goal, const Recipe* recipe,
                                       bool is_python, bool uses_cuda, const Catalog& catalog);

using Adjustments = std::vector<const Recipe::Adjustment*>;

// The recipe's adjustments whose conditions hold. A condition on a missing component is false.
Adjustments needed_adjustments(const Recipe* recipe,
                               const std::function<Version(const std::string&)>& version_of);

// `text` with {archs}, {generations}, {cuda}, {blas} and {blas_library} replaced.
std::string filled_in(const std::string& text, const Machine& machine,
                      const os::Environment& environment);

// Sets the adjustment's variables.
void adjust_environment(const Recipe::Adjustment& adjustment, const Machine& machine,
                        os::Environment& environment);

// Makes the edits that the sources still need, and says what each one changed. `within` is the
// package's place below `top`.
Strings edit_sources(const Recipe::Adjustment& adjustment, const std::string& top,
                     const std::string& within, porting::Sources& sources);

// Puts a pip that uninstalls nothing into `folder`, and that first on PATH.
Result<void> guard_packages(const std::string& folder, os::Environment& environment);

}  // namespace cudamedic::build
