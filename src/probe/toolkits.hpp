#pragma once

#include <optional>
#include <string>

#include "probe/survey_state.hpp"

namespace cudamedic::probe {

// The real folder of the toolkit that `home` refers to, through links and wrapper scripts.
std::string toolkit_root(SurveyState& survey, const std::string& home);
// The same, from an nvcc.
std::string toolkit_root_of_nvcc(SurveyState& survey, const std::string& nvcc);

}  // namespace cudamedic::probe
