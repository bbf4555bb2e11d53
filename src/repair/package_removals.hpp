#pragma once

#include "model/platform.hpp"
#include "os/environment.hpp"
#include "util/result.hpp"

namespace cudamedic::repair {

// The packages that apt or dnf would remove to install these, by its own simulation. Fails when it
// cannot install them. dnf simulates only for root, so `may_ask` lets sudo ask for a password, and
// lets dnf fetch its indexes.
Result<Strings> simulate_removals(const Strings& packages, const Platform& platform,
                                  const os::Environment& environment, bool may_ask);

}  // namespace cudamedic::repair
