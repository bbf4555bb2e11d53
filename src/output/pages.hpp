#pragma once

#include "catalog/catalog.hpp"
#include "model/comparison.hpp"

namespace cudamedic::output {

std::string report_page(const BugReport& report, const Catalog& catalog);
std::string fleet_page(const Fleet& fleet);

}  // namespace cudamedic::output
