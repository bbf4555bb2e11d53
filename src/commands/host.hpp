#pragma once

#include "catalog/catalog.hpp"
#include "os/environment.hpp"
#include "util/result.hpp"

namespace cudamedic::commands {

// The process that cudamedic runs in, whichever machine it looks at. Workflows only read it.
struct Host {
  os::Environment environment;
  Catalog catalog;  // The built-in tables, with the user's replacements.
};

Result<Host> load_host(os::Environment environment);

// The store's folder: `prefix` if it is given, else CUDAMEDIC_PREFIX, else the user's own.
std::string store_path(const std::string& prefix, const os::Environment& environment);

}  // namespace cudamedic::commands
