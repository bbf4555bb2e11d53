#pragma once

// The pip and conda files that `plan` and `install` are given.

#include "resolve/request.hpp"

namespace cudamedic::project {

// Adds the pins of a file and of those that it includes, or of a folder's file. Refuses any other
// kind of file.
Result<void> add_pin_file(resolve::Request& request, const std::string& path,
                          const Machine& machine, const Catalog& catalog);

// Adds the pins of a folder's pin file, if it has one. Other files there that name a component
// are listed as left out.
Result<void> add_folder_pins(resolve::Request& request, const std::string& folder,
                             const Machine& machine, const Catalog& catalog);

}  // namespace cudamedic::project
