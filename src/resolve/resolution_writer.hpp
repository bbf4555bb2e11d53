#pragma once

#include "model/machine.hpp"
#include "resolve/request.hpp"
#include "resolve/search.hpp"

namespace cudamedic::resolve {

// What the planner has settled on.
struct Decision {
  Constraints constraints;
  Candidates chosen;
  std::optional<ResolvedComponent> driver;
  bool uses_own_python = false;
};

// Writes it into `plan`: each resolved with its provider and its reason, and a compiler.
void write_resolution(const Decision& decision, const Request& request, const Machine& machine,
                      Search& search, Resolution& plan);

}  // namespace cudamedic::resolve
