#pragma once

// The stages of `setup`, before and after its plan.

#include <chrono>

#include "build/in_place.hpp"
#include "commands/install.hpp"
#include "setup/planner.hpp"

namespace cudamedic::commands {

// The inputs of one `setup`. Its stages only read them.
struct SetupInput {
  const SetupOptions& options;
  const Host& host;
  const project::Dependencies& project;
  const setup::EnvironmentFolder& folder;
  const setup::Context& context;
};

Result<project::Dependencies> read_setup_project(const SetupOptions& options,
                                                 const Platform& platform, const Catalog& catalog);

// Reports a step as it starts, and how long it took when it ends.
class TimedStep {
 public:
  TimedStep(const std::string& title, Reporter& reporter);
  void end(const std::string& result = "done");

 private:
  Reporter& reporter_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// Finds the plan's toolkit on the machine, or else its parts in the sources. Parts that the plan
// has already are a lock's, and are checked.
Result<void> locate_toolkit(const SetupInput& input, SetupPlan& plan);
std::vector<output::PartCost> toolkit_costs(const SetupInput& input, const SetupPlan& plan);
// Puts those parts into the store, or with --download-only into the cache.
Result<void> get_toolkit(const SetupInput& input, SetupPlan& plan, Reporter& reporter);
// The folder of the store's stack that has them; empty when the plan has none.
std::string toolkit_folder(const SetupInput& input, const SetupPlan& plan);

// A compiled file that goes into the checkout once the environment is in place.
struct PendingFiles {
  build::InPlaceInstall install;
  std::string stamp_file, stamp;  // From the environment's folder.
};

struct SourceResult {
  std::string fault;  // Empty when it is installed.
  std::optional<PendingFiles> pending;
};

// Whether that environment has this source already, built from the same files for the same stack.
bool is_built(PlannedSource& source, const SetupPlan& plan, const std::string& environment);
// Builds it, and installs it into that environment.
Result<SourceResult> install_source(const SetupInput& input, PlannedSource& source, SetupPlan& plan,
                                    const std::string& environment, Reporter& reporter);

// The variables that activating the environment sets, besides its own.
std::vector<Action> activation_actions(const SetupInput& input, const SetupPlan& plan,
                                       const std::string& environment);
// The user's variables, as they are in the activated environment.
os::Environment activated(const SetupInput& input, const SetupPlan& plan,
                          const std::string& environment, os::Environment variables);

// The planned packages that the environment has already.
Strings packages_in_place(const SetupPlan& plan, const std::string& environment);

struct SetupInstallation {
  Strings faults;           // Of the sources that could not be built.
  bool is_in_place = true;  // False when the old environment was kept because of those.
  bool has_changed = false;
};

// `protects` keeps the present environment unless everything could be installed.
Result<SetupInstallation> install_setup(const SetupInput& input, SetupPlan& plan, bool protects,
                                        Reporter& reporter);
// Brings the environment up to a plan that only adds or updates some packages.
Result<SetupInstallation> amend_setup(const SetupInput& input, SetupPlan& plan, Reporter& reporter);
// Fills the cache for --offline.
Result<void> download_setup(const SetupInput& input, SetupPlan& plan, Reporter& reporter);

// Installs the plan again, after a change.
using Amend = std::function<Result<void>()>;

// Checks the environment. With `amend`, what the checks show to be missing, too old or too new is
// planned for, installed, and checked again.
Result<std::vector<Check>> check_setup(const SetupInput& input, setup::PlanRequest request,
                                       SetupPlan& plan, const Amend& amend, Reporter& reporter);

Exit report_setup_end(const SetupInput& input, const SetupOutcome& outcome, Reporter& reporter);

}  // namespace cudamedic::commands
