#pragma once

#include "store/package_source.hpp"

namespace cudamedic::store {

// The packages of a flat repository below the base, from an index that one of NVIDIA's keys signs.
const Result<Listing>& repository_listing(const std::string& folder, SourceContext& context);

}  // namespace cudamedic::store
