#pragma once

#include "model/machine.hpp"
#include "resolve/request.hpp"
#include "resolve/search.hpp"

namespace cudamedic {

// What the planner has settled on.
struct Decision {
  Problem problem;
  Solution solution;
  std::optional<Piece> driver;
  bool uses_own_python = false;
};

// Writes it into `plan`: each piece with its provider and its reason, a compiler, and the commands.
void add_pieces(const Decision& decision, const Request& request, const Machine& machine,
                Search& search, StackPlan& plan);

}  // namespace cudamedic
