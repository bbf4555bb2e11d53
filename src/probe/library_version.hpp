#pragma once

#include "probe/survey_state.hpp"

namespace cudamedic::probe {

// The fullest version that the library's name, its code or its wheel gives. Never its header's,
// since the two may disagree.
Version library_version(SurveyState& survey, const std::string& path);

// What the library's function `name` returns, when it does nothing else.
std::optional<std::uint32_t> function_constant(SurveyState& survey, const std::string& path,
                                               std::string_view name);

// The component's header in `folder` that states a version, with that version; else any of its
// headers. Debian keeps several cuDNNs' headers side by side, of which `preferred` picks one.
Choice find_library_header(SurveyState& survey, const Component& component,
                           const std::string& folder, const Version& preferred = {});

}  // namespace cudamedic::probe
