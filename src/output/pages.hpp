#pragma once

// Reports as documents: Markdown, HTML and JUnit.

#include "catalog/catalog.hpp"
#include "model/check.hpp"
#include "model/comparison.hpp"

namespace cudamedic::output {

// A part of a bug report as plain text, which Markdown and HTML each wrap in their own way.
struct ReportSection {
  std::string title, text;
  bool is_load_failure = false;
};

// What is installed, and the rest of what PyTorch's collect_env tells.
std::vector<ReportSection> inventory_sections(const BugReport& report, const Catalog& catalog);
// The loader's tree for each framework, and for each extension that does not load.
std::vector<ReportSection> loader_sections(const Machine& machine, const Catalog& catalog);

std::string report_markdown(const BugReport& report, const Catalog& catalog);

// Results as HTML pages and as XML.

std::string report_page(const BugReport& report, const Catalog& catalog);
std::string fleet_page(const Fleet& fleet);

// The checks as JUnit XML, for CI services.
std::string junit_xml(const Verification& verification, const std::string& hostname);

}  // namespace cudamedic::output
