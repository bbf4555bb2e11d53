#pragma once

#include "os/environment.hpp"

namespace cudamedic::os {

// cudamedic's own folders: in $CUDAMEDIC_HOME, else in the XDG folder.
std::string journal_home(const Environment& environment);
std::string links_home(const Environment& environment);
std::string store_home(const Environment& environment);
std::string cache_home(const Environment& environment);

}  // namespace cudamedic::os
