#pragma once

// What the installed torch's own CMake files ask for. They differ from release to release.

#include "probe/survey_state.hpp"

namespace cudamedic::probe {

// Whether they find the toolkit with FindCUDA, and not with FindCUDAToolkit.
bool torch_uses_find_cuda(SurveyState& context, const Package& torch);

// Adds the cuDNN that they would pick, and the toolkit paths that they spell out.
void predict_torch_cmake(SurveyState& context, const Package& torch, BuildPrediction& build);

}  // namespace cudamedic::probe
