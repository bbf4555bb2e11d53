#pragma once

// The build of a framework that is nearest to what a project's authors had, among those that run.

#include <functional>

#include "resolve/fit.hpp"

namespace cudamedic::resolve {

struct FrameworkWish {
  std::string name;
  Version version;         // The authors' own; unknown for the newest that `specifiers` allow.
  std::string specifiers;  // A version within these comes before a nearer one outside them.
  Version cuda;
};

struct FrameworkLimits {
  Target target;
  Version python;  // Set when it cannot change.
  // Why that build cannot be had, or compiled against; empty when it can.
  std::function<std::string(const std::string& name, const Release&)> objection;
};

struct FrameworkChoice {
  std::string name;
  Version version, cuda;
  Release release;
  bool is_unlisted = false;  // `release` is then that of the version before.
  std::string reason;        // Why it is not the wished version and build.
};

// Fails as `refused`, with the reason, when no release will do.
Result<FrameworkChoice> choose_framework(const FrameworkWish& wish, const FrameworkLimits& limits,
                                         const Catalog& catalog);

}  // namespace cudamedic::resolve
