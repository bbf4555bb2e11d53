#pragma once

#include "util/text.hpp"

namespace cudamedic::inline model {

inline constexpr const char* kPypiIndex = "https://pypi.org/simple";

// Where pip or uv is set to look for packages.
struct PackagePlaces {
  bool uses_index = true;  // False under no-index, which also turns the extra indexes off.
  std::string index;
  Strings extra_indexes;
  Strings find_links;
};

}  // namespace cudamedic::inline model
