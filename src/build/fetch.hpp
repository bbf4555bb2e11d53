#pragma once

#include "build/pip.hpp"
#include "build/source_tree.hpp"
#include "build/target.hpp"
#include "model/machine.hpp"

namespace cudamedic::build {

// How a build downloads files, and where it caches them for --offline.
struct Downloads {
  const Pip* pip = nullptr;  // Null when there is no Python.
  os::Environment environment;
  std::string folder;
  bool is_offline = false;
  Strings find_links;  // As --find-links gives them.

  [[nodiscard]] std::string wheels() const { return folder + "/wheels"; }
  // The options that make pip look in the cache and the given folders, and only there when offline.
  [[nodiscard]] Strings pip_options() const;
};

// For a companion such as torchvision, the release that matches the installed torch. For any other
// target, its own version range.
std::string required_versions(const BuildTarget& target, const Machine& machine,
                              const Catalog& catalog);

// The folder that holds the target's source. Nothing of the package is run to get it, as pip would
// run its setup.py.
Result<std::string> fetch_source(const BuildTarget& target, const Machine& machine,
                                 const Catalog& catalog, const Downloads& downloads);

// The build requirements that the user's Python lacks. torch is never among them: the build
// has to see the user's own.
Strings missing_build_tools(Strings wanted, const Goal& goal, const Machine& machine,
                            const Pip& pip);

// Installs them into `folder`, separate from the user's packages, and puts that into `environment`.
Result<void> supply_build_tools(const Strings& requirements, const std::string& folder,
                                const Downloads& downloads, os::Environment& environment);

// Caches the requirements and the run-time dependencies in `metadata`, for a later --offline.
Result<void> download_requirements(Strings requirements, std::string_view metadata,
                                   const Downloads& downloads);

}  // namespace cudamedic::build
