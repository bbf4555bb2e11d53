#pragma once

#include <functional>

#include "model/check.hpp"
#include "verify/suites.hpp"

namespace cudamedic::verify {

struct VerifyOptions {
  bool uses_gpu = true;
  Strings only;     // Layers and check ids; empty for all.
  int timeout = 0;  // For each check, in seconds; zero leaves each its own.
  // Told of each check that starts.
  std::function<void(const Check&)> announce;
};

// Runs real work on each suite, in `environment`.
Result<Verification> verify_stack(const diagnose::Case& c, const os::Environment& environment,
                                  os::Reader& reader, const VerifyOptions& options);

}  // namespace cudamedic::verify
