#pragma once

#include <cstdint>
#include <vector>

#include "verify/library_copy.hpp"

namespace cudamedic {

// One level of the stack, as it is installed here.
struct Layer {
  using Kind = Component::Check::Kind;

  std::string name, title;
  Kind kind = Kind::framework;
  Strings rungs;
  std::string component;  // Its name in goals, and in the machine's packages.
  std::string absence;    // Why there is nothing to check; empty when it is installed.
  bool is_needed = false;
  const Toolkit* toolkit = nullptr;
  const Package* package = nullptr;
  LibraryCopy library;
  Strings command;  // Runs its program with no compiler's help.
};

// Every layer by name and rungs, from the driver up.
std::vector<Layer> known_layers(const Catalog& catalog);

// The same, with what is installed. `folder` holds the programs.
std::vector<Layer> find_layers(const Case& c, const Environment& environment, Reader& reader,
                               const std::string& folder);

// Fails for a name in `only` that is neither a layer nor a check.
Result<void> check_layer_names(const Strings& only, const Catalog& catalog);

}  // namespace cudamedic
