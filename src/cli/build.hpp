#pragma once

#include "build/fetch.hpp"
#include "build/product_check.hpp"
#include "cli/commands.hpp"

namespace cudamedic {

// What the stages of `build` share.
struct BuildRun {
  Invocation* invocation;
  BuildTarget target;
  Machine machine;
  Downloads downloads;
  Environment own_environment;  // The user's, before any plan.
  BuildOutcome outcome;
  ProductCheck check;
  Strings more_requirements;
  std::string restoring_line;  // Puts back what compiling itself overwrites.

  [[nodiscard]] const Options& options() const { return invocation->options; }
  // Where this run keeps what it replaces.
  [[nodiscard]] std::string keep_folder() const;
  void say(std::string_view lead, const std::string& text) const;
  // Shows the findings, and keeps them for the JSON.
  Exit refuse(const std::vector<Finding>& findings);
};

// Leaves the checked product in `outcome`.
Result<Exit> build_from_source(BuildRun& run);

}  // namespace cudamedic
