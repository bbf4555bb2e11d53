#pragma once

// Every source has a layout of its own, and every part has one: bin/, include/ and lib/.

#include <cstdint>

#include "model/store.hpp"

namespace cudamedic::store {

enum class Packaging : std::uint8_t { tarball, deb, wheel, conda };

// In place of a component's name: a tree whose layout is kept, less its top folder or as it is.
inline constexpr std::string_view kSourceTree = "source";
inline constexpr std::string_view kPlainTree = "plain";

// Where the entry at `path` of an archive belongs in the part; empty when it is left out. Both are
// normal paths from a root.
std::string place_in_part(const Part& part, Packaging packaging, const std::string& path);

}  // namespace cudamedic::store
