#pragma once

#include <string>

#include "catalog/catalog.hpp"
#include "os/reader.hpp"

namespace cudamedic {

// The goal of building the project in `folder`, from its build files.
Result<Goal> goal_of_folder(Reader& reader, const Catalog& catalog, const std::string& folder);

}  // namespace cudamedic
