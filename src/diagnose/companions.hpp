#pragma once

#include "diagnose/case.hpp"

namespace cudamedic::diagnose {

// Why torchvision or torchaudio does not go with the installed torch; empty when it does, and for
// any other package.
Sentence companion_conflict(const Case& c, const Package& package);

}  // namespace cudamedic::diagnose
