#pragma once

// Wheels that were compiled here, kept under a hash of all that went into them.

#include "build/pip.hpp"
#include "build/source_tree.hpp"
#include "catalog/catalog.hpp"
#include "model/machine.hpp"
#include "porting/sources.hpp"

namespace cudamedic::build {

// What a compiler's output depends on, besides the source. It names no Python environment, so it is
// equal for two that hold the same torch. `build_code` is that of the project's build files.
std::string toolchain_text(const Machine& machine, const BuildPrediction& build, const Pip* pip,
                           const os::Environment& environment, std::string_view build_code);

// A hash of the settings, of what the source's files hold, and of the changes that are made to
// them. It is equal for two clones.
Result<std::string> cache_key(const std::string& settings, const std::string& top,
                              const SourceListing& listing, const porting::Sources& sources,
                              const Catalog& catalog, const os::Environment& environment);

struct CachedWheel {
  std::string path;
  // The output of each failed try that led to a port. The same ports follow from them again.
  Strings failures;
};

// `entry` is the folder for one hash.
std::optional<CachedWheel> find_cached_wheel(const std::string& entry);
// Moves the wheel there, and returns its new path.
Result<std::string> cache_wheel(const CachedWheel& wheel, const std::string& entry);

}  // namespace cudamedic::build
