#pragma once

#include <optional>
#include <string>

#include "probe/survey_state.hpp"

namespace cudamedic::probe {

// The real folder of the toolkit that `home` stands for, through links and wrapper scripts.
std::string toolkit_root(SurveyState& context, const std::string& home);
// The same, from an nvcc.
std::string toolkit_root_of_nvcc(SurveyState& context, const std::string& nvcc);

// The toolkit at a real folder, if there is any part of one.
std::optional<Toolkit> inspect_toolkit(SurveyState& context, const std::string& root);

}  // namespace cudamedic::probe
