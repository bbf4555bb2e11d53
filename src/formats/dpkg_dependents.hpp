#pragma once

#include <string_view>

#include "util/text.hpp"

namespace cudamedic::formats {

// The other installed packages that apt would remove along with `names`, by dpkg's status file.
// Versions are not compared, so an alternative counts only when it has none.
Strings dpkg_dependents(std::string_view status, const Strings& names);

}  // namespace cudamedic::formats
