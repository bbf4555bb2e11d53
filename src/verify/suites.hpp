#pragma once

#include <cstdint>
#include <vector>

#include "verify/library_copy.hpp"

namespace cudamedic::verify {

// One level of the stack, as it is installed here.
struct Suite {
  using Kind = Component::Check::Kind;

  std::string name, title;
  Kind kind = Kind::framework;
  Strings steps;
  std::string component;  // Its name in goals, and in the machine's packages.
  std::string absence;    // Why there is nothing to check; empty when it is installed.
  bool is_needed = false;
  const Toolkit* toolkit = nullptr;
  const Package* package = nullptr;
  LibraryCopy library;
  Strings command;  // Runs its program with no compiler's help.
};

// Every suite by name and steps, from the driver up.
std::vector<Suite> known_suites(const Catalog& catalog);

// The same, with what is installed. `folder` holds the programs.
std::vector<Suite> find_suites(const diagnose::Case& c, const os::Environment& environment,
                               os::Reader& reader, const std::string& folder);

// Fails for a name in `only` that is neither a suite nor a check.
Result<void> check_suite_names(const Strings& only, const Catalog& catalog);

}  // namespace cudamedic::verify
