#pragma once

// Downloading parts, for the workflows that fill the store or its cache.

#include "commands/host.hpp"
#include "commands/reporter.hpp"
#include "store/package_source.hpp"

namespace cudamedic::commands {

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
