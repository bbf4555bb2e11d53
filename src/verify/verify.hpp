#pragma once

#include "model/check.hpp"
#include "verify/suites.hpp"

namespace cudamedic::verify {

struct VerifyOptions {
  bool uses_gpu = true;
  Strings only;     // Suite names and check ids; empty for all.
  int timeout = 0;  // For each check, in seconds; zero means each check's default.
  // Called when each check starts.
  std::function<void(const Check&)> announce;
};

// Runs each suite's checks in `environment`.
Result<Verification> verify_stack(const diagnose::Case& c, const os::Environment& environment,
                                  os::Reader& reader, const VerifyOptions& options);

}  // namespace cudamedic::verify
