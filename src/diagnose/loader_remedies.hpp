#pragma once

// Remedies that change which copy of a library the loader takes.

#include <string>
#include <string_view>

#include "diagnose/case.hpp"
#include "model/remedy.hpp"

namespace cudamedic::diagnose {

// Where files go that are in the way. ldconfig does not look below its folders.
inline constexpr std::string_view kAsideFolder = "set-aside";

Remedy let_everyone_read(const Case& c, const Strings& paths);

// Takes `path` out of the loader's way, by whichever rule the loader reaches it.
Remedy stop_loading(const Case& c, const std::string& path, const std::string& rule);

}  // namespace cudamedic::diagnose
