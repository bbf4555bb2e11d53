#pragma once

#include "model/resolution.hpp"
#include "resolve/search.hpp"

namespace cudamedic::resolve {

// Gives `plan` the reasons why the constraints has no chosen, and the nearest change that has one.
void explain_conflict(Search& search, const Constraints& constraints, Resolution& plan);

}  // namespace cudamedic::resolve
