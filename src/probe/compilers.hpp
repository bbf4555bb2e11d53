#pragma once

#include <string>

#include "probe/context.hpp"

namespace cudamedic {

// The compiler that a setting such as "gcc-11", "ccache g++" or a -ccbin folder calls.
// Its path is empty when there is none.
Compiler find_compiler(SurveyContext& context, const std::string& command);

}  // namespace cudamedic
