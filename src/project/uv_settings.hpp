#pragma once

#include "model/package_places.hpp"

namespace cudamedic::project {

// The places that a uv.toml names for `uv pip`. A broken file names none, and uv reports its fault.
PackagePlaces read_uv_settings(std::string_view text);

}  // namespace cudamedic::project
