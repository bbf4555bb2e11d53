#pragma once

#include <string>

#include "probe/survey_state.hpp"

namespace cudamedic::probe {

// The family's header in `folder` that states a version, with that version; else any of its
// headers. Debian keeps several cuDNNs' headers side by side, of which `preferred` picks one.
Choice find_library_header(SurveyState& context, const Component& family, const std::string& folder,
                           const Version& preferred = {});

}  // namespace cudamedic::probe
