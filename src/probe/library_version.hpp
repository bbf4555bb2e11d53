#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "probe/survey_state.hpp"

namespace cudamedic::probe {

// The fullest version that the library's name, its code or its wheel gives. Never its header's,
// since the two may disagree.
Version library_version(SurveyState& context, const std::string& path);

// What the library's function `name` returns, when it does nothing else.
std::optional<std::uint32_t> function_constant(SurveyState& context, const std::string& path,
                                               std::string_view name);

// Fills in the versions of the stack's libraries in `trace`.
void add_versions(SurveyState& context, LoadTrace& trace);

}  // namespace cudamedic::probe
