#pragma once

// What an assignment in a start-up file does to one line of cudamedic's block.

#include <optional>

#include "model/action.hpp"
#include "os/reader.hpp"

namespace cudamedic::repair {

enum class Effect : std::uint8_t { none, unknown, undoes };

// Stands for what a list held before it is assigned to.
inline constexpr std::string_view kEarlierEntries = "\x02";

// `value` is the variable's new one, expanded; none when it is unset.
Effect effect_on(const Action& action, const std::optional<std::string>& value, os::Reader& reader);

}  // namespace cudamedic::repair
