#pragma once

#include "build/fetch.hpp"
#include "build/project_kind.hpp"

namespace cudamedic::build {

// What the build needs of PyPI and the user's Python lacks. torch is never among them: the build
// has to see the user's own.
Strings missing_build_tools(const ProjectKind& kind, const Recipe* recipe, const Goal& goal,
                            const Machine& machine, const Pip& pip);

// Installs them into `folder`, apart from the user's packages, and puts that into `environment`.
Result<void> supply_build_tools(const Strings& requirements, const std::string& folder,
                                const Downloads& downloads, os::Environment& environment);

// For a later --offline: those, and what a package with this metadata needs in order to run.
Result<void> download_requirements(Strings requirements, std::string_view metadata,
                                   const Downloads& downloads);

}  // namespace cudamedic::build
