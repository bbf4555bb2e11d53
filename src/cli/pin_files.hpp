#pragma once

// The pip and conda files that `plan` and `install` are given.

#include "resolve/request.hpp"

namespace cudamedic {

// Adds the pins of a file and of those that it includes, or of a folder's file. Refuses any other
// kind of file.
Result<void> add_pin_file(Request& request, const std::string& path, const Machine& machine,
                          const Catalog& catalog);

// The same for a folder that may have none. Its other files that name a part of the stack are
// listed as left out.
Result<void> add_folders_pins(Request& request, const std::string& folder, const Machine& machine,
                              const Catalog& catalog);

}  // namespace cudamedic
