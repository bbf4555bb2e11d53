#pragma once

// LEAD: delete once cli/install_store.cpp calls find_parts.

#include "store/part_finder.hpp"

namespace cudamedic {

using Resolution = LocatedStack;
using ResolverOptions = FindOptions;
inline constexpr auto& resolve = find_parts;

}  // namespace cudamedic
