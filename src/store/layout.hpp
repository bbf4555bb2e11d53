#pragma once

// Each package source has its own layout, which is mapped to that of a part: bin/, include/, lib/.

#include <cstdint>

#include "model/store.hpp"

namespace cudamedic::store {

enum class Packaging : std::uint8_t { tarball, deb, wheel, conda };

// Part names for an archive whose layout is kept: without its top folder, or unchanged.
inline constexpr std::string_view kSourceTree = "source";
inline constexpr std::string_view kPlainTree = "plain";

// Where the entry at `path` of an archive belongs in the part; empty when it is left out. Both are
// normal paths from a root.
std::string place_in_part(const Part& part, Packaging packaging, const std::string& path);

}  // namespace cudamedic::store
