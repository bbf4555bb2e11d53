#pragma once

#include "catalog/catalog.hpp"
#include "model/setup.hpp"
#include "output/terminal.hpp"

namespace cudamedic::output {

// `installed` are the packages that need no download.
void render_setup_plan(Terminal& out, const SetupOutcome& outcome, const Strings& installed,
                       const Catalog& catalog);
void render_setup_checks(Terminal& out, const std::vector<Check>& checks);

// The plan as an image that is built from the project's folder. `target` are the options that name
// the GPUs and the driver, and `sources` those of --source.
std::string setup_dockerfile(const SetupPlan& plan, const Strings& target, const Strings& sources);

}  // namespace cudamedic::output
