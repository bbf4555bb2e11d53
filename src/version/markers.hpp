#pragma once

// PEP 508's environment markers, such as `python_version < "3.11" and sys_platform == "linux"`.

#include <string_view>

#include "version/version.hpp"

namespace cudamedic {

// For CPython on Linux. A comparison that cannot be decided, and an empty marker, hold.
bool marker_holds(std::string_view marker, const Version& python, std::string_view architecture);

}  // namespace cudamedic
