#pragma once

#include <functional>
#include <span>

#include "util/result.hpp"

namespace cudamedic::inline util {

// Fills the start of a buffer, and says how much; zero at the end.
using ByteSource = std::function<Result<std::size_t>(std::span<char>)>;

}  // namespace cudamedic::inline util
