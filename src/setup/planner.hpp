#pragma once

// From what a project asks for to exact packages. Only indexes and source archives are fetched, and
// nothing of them is run.
//
// The project is solved twice. First as its authors had it: with their pins, and nothing newer than
// their last commit. Then with the frameworks' builds that run here, keeping all else that can
// stay.

#include "setup/environment_folder.hpp"
#include "setup/python_choice.hpp"

namespace cudamedic::setup {

struct PlanRequest {
  const project::Dependencies& project;
  PythonWish python;
  std::map<std::string, InstalledPackage> installed;  // These stay where they will do.
  FileRequirements additions;  // What a check found missing. The origin says what needs it.
  // Packages that fail to import, and by how many days their date is moved from the project's.
  std::map<std::string, int> updates;
  bool may_download_python = false;  // uv may fetch one of its own builds.
};

Result<SetupPlan> plan_setup(const PlanRequest& request, const Context& context);

// As much as the tables alone say, for a dry run that cannot solve.
Result<SetupPlan> plan_from_tables(const PlanRequest& request, const Context& context);

// The lock's own packages, checked against their sources. Nothing when its frameworks do not run
// here.
Result<std::optional<SetupPlan>> plan_from_lock(const SetupPlan& lock, const PlanRequest& request,
                                                const Context& context);

// The requirement to add for a module that nothing installs, if it is well known or one of the
// project's files names it.
std::optional<FileRequirement> requirement_for_module(const std::string& module,
                                                      const project::Dependencies& project,
                                                      const Catalog& catalog);

}  // namespace cudamedic::setup
