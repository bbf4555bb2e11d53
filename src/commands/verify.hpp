#pragma once

// What `install` uses of `verify`.

#include "commands/reporter.hpp"
#include "commands/surveyor.hpp"
#include "verify/verify.hpp"

namespace cudamedic::commands {

// Runs `verify_stack`, and reports each check as it starts.
Result<Verification> run_checks(const Machine& machine, const Goal& goal,
                                const os::Environment& environment, verify::VerifyOptions options,
                                Surveyor& surveyor, Reporter& reporter);

}  // namespace cudamedic::commands
