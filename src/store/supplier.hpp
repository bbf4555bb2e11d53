#pragma once

// LEAD: delete once cli/ names SourceContext and includes package_source.hpp.

#include "store/package_source.hpp"

namespace cudamedic {

using Supplier = SourceContext;

}  // namespace cudamedic
