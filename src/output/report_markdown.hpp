#pragma once

#include "catalog/catalog.hpp"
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

}  // namespace cudamedic::output
