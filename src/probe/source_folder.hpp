#pragma once

#include <string>

#include "catalog/catalog.hpp"
#include "os/reader.hpp"

namespace cudamedic::probe {

// The goal of building the project in `folder`, from its build files.
Result<Goal> goal_of_folder(os::Reader& reader, const Catalog& catalog, const std::string& folder);

}  // namespace cudamedic::probe
