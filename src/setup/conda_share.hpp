#pragma once

// Which of a project's packages come from conda. Python's come from PyPI wherever that has the same
// project, so that one solver sees them all. conda supplies the rest: programs, libraries, packages
// without a wheel, and Python itself.

#include "setup/conda.hpp"
#include "setup/package_index.hpp"

namespace cudamedic::setup {

class CondaShare {
 public:
  CondaShare(const project::Dependencies& project, PackageIndex& index, const Context& context);

  // Returns the requirements that are for uv, and keeps conda's.
  Result<FileRequirements> divide(const FileRequirements& pins, SetupPlan& plan);
  // Takes a Python package if conda has a version that meets it.
  Result<bool> take(const FileRequirement& pin);
  // Forgets what `take` has taken.
  void start_again() { taken_.clear(); }

  // Adds conda's packages to the plan, if it needs any or has no interpreter.
  Result<void> solve(SetupPlan& plan, bool may_download_python);
  // For --source conda-forge alone: solves all of `pins` there.
  Result<void> solve_all(const FileRequirements& pins, SetupPlan& plan);

 private:
  Result<bool> is_on_pypi(const FileRequirement& pin);
  Result<void> solve_pins(const FileRequirements& pins, Strings specs, SetupPlan& plan);
  [[nodiscard]] bool may_ask() const { return context_.sources.allows(part_source::kCondaForge); }

  PackageIndex& index_;
  const Context& context_;
  Conda conda_;
  std::vector<formats::ListedArtifact> listing_;
  FileRequirements kept_, taken_;
};

}  // namespace cudamedic::setup
