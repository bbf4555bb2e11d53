#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace cudamedic::formats {

// The number that a trivial x86-64 or AArch64 function returns, or stores through its argument.
// A copied library has lost its version from its name, and we never run its `GetVersion`.
std::optional<std::uint32_t> constant_of_function(std::string_view code, std::uint16_t machine);

}  // namespace cudamedic::formats
