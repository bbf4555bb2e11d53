#pragma once

// PEP 508's environment markers, such as `python_version < "3.11" and sys_platform == "linux"`.

#include <map>
#include <optional>

#include "version/version.hpp"

namespace cudamedic::inline version {

using MarkerValues = std::map<std::string_view, std::string>;

// Nothing when the marker is malformed. A comparison holds if `values` lacks its variable.
std::optional<bool> evaluate_marker(std::string_view marker, const MarkerValues& values);

// For CPython on Linux. An empty or malformed marker holds.
bool marker_holds(std::string_view marker, const Version& python, std::string_view architecture);

// Whether the marker reads this variable.
bool marker_tests(std::string_view marker, std::string_view variable);

}  // namespace cudamedic::inline version
