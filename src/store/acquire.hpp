#pragma once

// Finding a plan's parts, and fetching them.

#include "resolve/request.hpp"
#include "store/given_files.hpp"

namespace cudamedic::store {

struct LocatedStack {
  Resolution plan;  // Has no components when the request is impossible.
  std::vector<Part> parts;
};

struct FindOptions {
  Strings extras;
  bool is_mirrored = false;  // The user has named a mirror, so no other host is contacted.
  bool uses_store = true;
};

// The best plan whose parts are all available: from the given files, the store, the cache or the
// package source, in that order. Only indexes are downloaded.
Result<LocatedStack> find_parts(resolve::Request request, const Machine& machine,
                                const GivenFiles& files, const FindOptions& options,
                                SourceContext& context);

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
