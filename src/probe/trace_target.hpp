#pragma once

#include "catalog/catalog.hpp"
#include "os/environment.hpp"
#include "os/reader.hpp"

namespace cudamedic::probe {

// Traces a file, or else the Python module, program or library of that name.
Result<TracedTarget> trace_target(os::Reader& reader, const os::Environment& environment,
                                  const Catalog& catalog, const std::string& target,
                                  const std::string& python);

}  // namespace cudamedic::probe
