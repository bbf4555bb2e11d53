#pragma once

// The changes that a build made to its copy, as a patch for the package's authors.

#include "os/environment.hpp"
#include "porting/sources.hpp"

namespace cudamedic::build {

// A unified diff against the source at `top`, headed by the reasons. Its paths start with `prefix`.
Result<std::string> patch_of(const Strings& reasons, const porting::Sources& sources,
                             const std::string& top, const std::string& prefix,
                             const os::Environment& environment);

}  // namespace cudamedic::build
