#pragma once

#include "model/machine.hpp"
#include "model/resolution.hpp"
#include "store/package_source.hpp"

namespace cudamedic::store {

// Fails unless `folder` is new, empty, or what an unfinished run left.
Result<void> check_environment_folder(const std::string& folder);

// Makes a fresh Python environment with the plan's frameworks, or on a failure none at all.
// `tensorrt` is the folder of the stack's part, if it has one.
Result<void> make_environment(const std::string& folder, const Resolution& plan,
                              const std::string& tensorrt, const SourceContext& context,
                              bool uses_caches);

}  // namespace cudamedic::store
