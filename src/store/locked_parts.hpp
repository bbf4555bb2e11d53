#pragma once

// A lock may come with someone else's repository, so its parts are not trusted.

#include "store/package_source.hpp"

namespace cudamedic::store {

// Whether the names of the part's artifacts agree with its version.
bool has_consistent_version(const Part& part);

// Fails unless, by their names, all of its artifacts are ones that we could have chosen ourselves.
Result<void> check_locked_part(const Part& part, const Catalog& catalog);

// Fails unless its publisher lists each artifact, with that hash, for that component and version.
// `cuda` is the lock's toolkit. Sets is_for_lock_only when we would choose other artifacts.
Result<void> verify_with_publisher(Part& part, const Version& cuda, SourceContext& context);

}  // namespace cudamedic::store
