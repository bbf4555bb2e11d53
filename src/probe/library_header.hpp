#pragma once

#include <string>

#include "probe/context.hpp"

namespace cudamedic {

// The family's header in `folder` that states a version, with that version; else any of its
// headers. Debian keeps several cuDNNs' headers side by side, of which `preferred` picks one.
Choice find_library_header(SurveyContext& context, const Component& family,
                           const std::string& folder, const Version& preferred = {});

}  // namespace cudamedic
