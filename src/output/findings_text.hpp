#pragma once

#include <string>
#include <vector>

#include "model/finding.hpp"
#include "output/terminal.hpp"

namespace cudamedic::output {

// Where the text after "because" and "fix" starts.
inline constexpr std::size_t kDetailIndent = 11;

void render_finding(Terminal& out, const Finding& finding);
// Its evidence and its fix.
void render_details(Terminal& out, const Finding& finding);
// "1 error, 2 warnings"
std::string findings_tally(const std::vector<Finding>& findings);
// The closing line: how many there are, and where to read more.
void render_tally(Terminal& out, const std::vector<Finding>& findings, std::size_t unchecked);

void render_page(Terminal& out, const FindingPage& page);
// docs/findings.md
std::string pages_as_markdown(const std::vector<FindingPage>& pages);

}  // namespace cudamedic::output
