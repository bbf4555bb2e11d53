#pragma once

#include <optional>
#include <string>

#include "probe/context.hpp"

namespace cudamedic {

// The real folder of the toolkit that `home` stands for, through links and wrapper scripts.
std::string toolkit_root(SurveyContext& context, const std::string& home);
// The same, from an nvcc.
std::string toolkit_root_of_nvcc(SurveyContext& context, const std::string& nvcc);

// The toolkit at a real folder, if there is any part of one.
std::optional<Toolkit> inspect_toolkit(SurveyContext& context, const std::string& root);

}  // namespace cudamedic
