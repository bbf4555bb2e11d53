#pragma once

#include "catalog/catalog.hpp"
#include "model/comparison.hpp"

namespace cudamedic::output {

std::string report_markdown(const BugReport& report, const Catalog& catalog);

}  // namespace cudamedic::output
