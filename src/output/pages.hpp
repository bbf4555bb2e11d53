#pragma once

#include "catalog/catalog.hpp"
#include "model/check.hpp"
#include "model/comparison.hpp"

namespace cudamedic::output {

// Results as HTML pages and as XML.

std::string report_page(const BugReport& report, const Catalog& catalog);
std::string fleet_page(const Fleet& fleet);

// The checks as JUnit XML, for CI services.
std::string junit_xml(const Verification& verification, const std::string& hostname);

}  // namespace cudamedic::output
