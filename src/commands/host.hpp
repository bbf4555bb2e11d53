#pragma once

// The process that cudamedic runs in, and the package sources that it reaches.

#include "commands/reporter.hpp"
#include "store/package_source.hpp"

namespace cudamedic::commands {

// The process that cudamedic runs in, whichever machine it looks at. Workflows only read it.
struct Host {
  os::Environment environment;
  Catalog catalog;  // The built-in tables, with the user's replacements.
};

Result<Host> load_host(os::Environment environment);

// `prefix` if it is given, else CUDAMEDIC_PREFIX.
std::string named_prefix(const std::string& prefix, const os::Environment& environment);
// The store's folder: the named prefix, else the user's own.
std::string store_path(const std::string& prefix, const os::Environment& environment);

// Where downloads come from.
struct SourceOptions {
  std::string mirror;
  bool is_offline = false;
};

// Without `may_write`, the package sources leave the cache unchanged.
Result<store::SourceContext> open_sources(const SourceOptions& options, const Host& host,
                                          const Platform& platform, bool may_write);

// Locks the cache, checks the free space, and then runs `acquire` and reports its progress.
Result<void> acquire_parts(std::vector<Part>& parts, const Store* store,
                           store::SourceContext& sources, Reporter& reporter);

}  // namespace cudamedic::commands
