#pragma once

#include "store/package_source.hpp"

namespace cudamedic::store {

// Called several times a second, and once more at the end.
using ProgressSink = std::function<void(const std::vector<ArtifactProgress>&)>;

// The bytes of the part that are not in the cache yet, as far as its source says.
std::int64_t bytes_to_download(const Part& part, const SourceContext& context);

// Fails when the disks of the cache or the store are too full for them. `store` may be null.
Result<void> check_room(const std::vector<Part>& parts, const Store* store,
                        const SourceContext& context);

// Gets the parts' archives into the cache, checks them, and unless `store` is null unpacks each
// part into its folder there. Nothing uses such a folder until it has a record.
Result<void> acquire(std::vector<Part>& parts, const Store* store, SourceContext& context,
                     const ProgressSink& show);

}  // namespace cudamedic::store
