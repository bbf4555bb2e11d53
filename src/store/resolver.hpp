#pragma once

#include "resolve/request.hpp"
#include "store/given_files.hpp"

namespace cudamedic {

struct Resolution {
  StackPlan plan;  // Without pieces when the request is impossible.
  std::vector<Part> parts;
};

struct ResolverOptions {
  Strings extras;
  bool is_mirrored = false;  // The user has named the one host to ask.
  bool uses_store = true;
};

// The best plan whose parts are all to be had: from the given files, the store, the cache or the
// source, in that order. Nothing is downloaded but indexes.
Result<Resolution> resolve(Request request, const Machine& machine, const GivenFiles& files,
                           const ResolverOptions& options, Supplier& supplier);

}  // namespace cudamedic
