#pragma once

#include "build/fetch.hpp"
#include "build/project_kind.hpp"

namespace cudamedic::build {

// The build requirements that the user's Python lacks. torch is never among them: the build
// has to see the user's own.
Strings missing_build_tools(const ProjectKind& kind, const Recipe* recipe, const Goal& goal,
                            const Machine& machine, const Pip& pip);

// Installs them into `folder`, separate from the user's packages, and puts that into `environment`.
Result<void> supply_build_tools(const Strings& requirements, const std::string& folder,
                                const Downloads& downloads, os::Environment& environment);

// Caches the requirements and the run-time dependencies in `metadata`, for a later --offline.
Result<void> download_requirements(Strings requirements, std::string_view metadata,
                                   const Downloads& downloads);

}  // namespace cudamedic::build
