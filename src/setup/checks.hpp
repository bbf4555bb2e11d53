#pragma once

// Proving an environment: its requirements agree, and what the project imports is there.

#include "setup/context.hpp"

namespace cudamedic::setup {

struct RequirementCheck {
  Check check;
  FileRequirements unmet;  // What a package turned out to need once it was built.
};

RequirementCheck check_requirements(const Strings& site_folders, const SetupPlan& plan,
                                    const Platform& platform);

struct ImportChecks {
  std::vector<Check> checks;  // Of the project's packages, then of its scripts.
  Strings missing_modules;    // Those that are not installed at all, whoever imports them.
  // Top-level modules: one in whose code an import failed, and the one that lacked what it asked
  // for. Either may be empty.
  std::vector<std::pair<std::string, std::string>> mismatches;
  Strings notes;
};

// Runs each import statement with the environment's Python. Of the project's own code, only its
// packages are imported; its scripts are not run.
Result<ImportChecks> check_imports(const std::string& python, const project::Dependencies& project,
                                   const SetupPlan& plan, const os::Environment& environment,
                                   const Context& context);

// The files of python/.
const std::map<std::string_view, std::string_view>& embedded_scripts();

}  // namespace cudamedic::setup
