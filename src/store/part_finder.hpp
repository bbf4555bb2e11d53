#pragma once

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

}  // namespace cudamedic::store
