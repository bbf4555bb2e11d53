#pragma once

// A lock comes with someone else's repository, so nothing that it says of a part is taken on trust.

#include "store/supplier.hpp"

namespace cudamedic {

// Whether the names of its archives bear out the version that it is labelled with.
bool is_rightly_labelled(const Part& part);

// Fails unless, by their names, all of its archives are ones that we could have chosen ourselves.
Result<void> check_locked_part(const Part& part, const Catalog& catalog);

// Fails unless its publisher lists each archive, with that hash, for that component and version.
// `cuda` is the lock's toolkit. Marks the part when it is not all that we would choose.
Result<void> hold_to_publisher(Part& part, const Version& cuda, Supplier& supplier);

}  // namespace cudamedic
