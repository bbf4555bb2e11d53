#pragma once

// Turning the result of a search into a Resolution, with its reasons.

#include "resolve/search.hpp"

namespace cudamedic::resolve {

// What the planner has settled on.
struct Decision {
  Constraints constraints;
  Candidates chosen;
  std::optional<ResolvedComponent> driver;
  bool uses_own_python = false;
};

// Writes it into `plan`: each component with its provider and its reason, and a compiler.
void write_resolution(const Decision& decision, const Request& request, const Machine& machine,
                      Search& search, Resolution& plan);

// Gives `plan` the reasons why no stack meets the constraints, and the nearest change that works.
void explain_conflict(Search& search, const Constraints& constraints, Resolution& plan);

// Why the stack has this candidate and not a newer one.
std::string reason_for(const Candidate& candidate, const Candidates& chosen,
                       const Constraints& constraints, Search& search);

}  // namespace cudamedic::resolve
