#pragma once

#include "model/resolution.hpp"
#include "resolve/search.hpp"

namespace cudamedic::resolve {

// Why the chosen has this candidate and not a newer one.
std::string reason_for(const Candidate& candidate, const Candidates& chosen,
                       const Constraints& constraints, Search& search);

}  // namespace cudamedic::resolve
