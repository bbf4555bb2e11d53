#pragma once

#include "model/machine.hpp"
#include "model/resolution.hpp"
#include "resolve/request.hpp"

namespace cudamedic::packaging {

// The resolved stack for a request, with the pip or conda commands for its frameworks.
Resolution plan_stack(const resolve::Request& request, const Machine& machine,
                      const Catalog& catalog);

}  // namespace cudamedic::packaging
