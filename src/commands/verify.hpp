#pragma once

// What `install` uses of `verify`.

#include "commands/reporter.hpp"
#include "commands/surveyor.hpp"
#include "verify/verify.hpp"

namespace cudamedic {

// Runs `verify_stack`, and reports each check as it starts.
Result<Verification> run_checks(const Machine& machine, const Goal& goal,
                                const Environment& environment, VerifyOptions options,
                                Surveyor& surveyor, Reporter& reporter);

}  // namespace cudamedic
