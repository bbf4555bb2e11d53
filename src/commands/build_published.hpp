#pragma once

// The stage of `build` that looks for a published wheel, so that nothing has to be compiled.

#include "build/published.hpp"
#include "commands/build.hpp"

namespace cudamedic::commands {

// The search has no places when the source is to be compiled at once.
Result<build::WheelSearch> plan_wheels(const BuildRequest& request, Reporter& reporter);

// Says where it will look.
void propose_wheels(const build::WheelSearch& search, Reporter& reporter);

// One that has passed its check.
struct PublishedWheel {
  BuildOutcome outcome;
  build::ProductCheck check;
  Strings more_requirements;  // To install with it.
};

// Tries each place in turn. Returns nothing when no wheel fits, and the source has to be compiled.
Result<std::optional<PublishedWheel>> fetch_wheel(const BuildRequest& request,
                                                  const build::WheelSearch& search,
                                                  Reporter& reporter);

}  // namespace cudamedic::commands
