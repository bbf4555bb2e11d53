#pragma once

#include "catalog/catalog.hpp"
#include "model/comparison.hpp"

namespace cudamedic {

std::string report_markdown(const BugReport& report, const Catalog& catalog);

}  // namespace cudamedic
