#pragma once

#include <string>

#include "probe/survey_state.hpp"

namespace cudamedic::probe {

// The compiler that a setting such as "gcc-11", "ccache g++" or a -ccbin folder calls.
// Its path is empty when there is none.
Compiler find_compiler(SurveyState& survey, const std::string& command);

}  // namespace cudamedic::probe
