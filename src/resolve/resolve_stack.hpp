#pragma once

#include "resolve/request.hpp"

namespace cudamedic::resolve {

// The newest stack that meets the request on this machine, or the reasons why there is none.
Resolution resolve_stack(const Request& request, const Machine& machine, const Catalog& catalog);

}  // namespace cudamedic::resolve
