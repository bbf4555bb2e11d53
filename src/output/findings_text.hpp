#pragma once

#include "model/check.hpp"
#include "model/memory_use.hpp"
#include "model/next_step.hpp"
#include "model/program.hpp"
#include "output/terminal.hpp"

namespace cudamedic::output {

// Findings as terminal text, and the results that carry findings or remedies.

// Where the text after "because" and "fix" starts.
inline constexpr std::size_t kDetailIndent = 11;

void render_finding(Terminal& out, const Finding& finding);
// A finding's evidence and remedy.
void render_title(Terminal& out, const Finding& finding);
void render_details(Terminal& out, const Finding& finding);
// "1 error, 2 warnings"
std::string findings_tally(const std::vector<Finding>& findings);
// "No problems found, 1 unchecked.", after the verdict on a program.
std::string doctor_verdict(const std::vector<Finding>& findings, std::size_t unchecked,
                           const std::optional<ProgramVerdict>& program = {});
// What a diagnosis starts with: its verdict, and what to do next.
void render_lead(Terminal& out, const std::string& verdict, const std::vector<Finding>& findings,
                 const std::vector<NextStep>& next_steps);
// All findings. Of a note, only --verbose shows more than the message.
void render_diagnosed(Terminal& out, const std::vector<Finding>& findings);
void render_further_reading(Terminal& out, const std::vector<Finding>& findings);

void render_page(Terminal& out, const FindingPage& page);
// docs/findings.md
std::string pages_as_markdown(const std::vector<FindingPage>& pages);

void render_verification(Terminal& out, const Verification& verification);

void render_memory_use(Terminal& out, const MemoryUse& use, const Remedy& remedy, bool is_utf8);

// One sentence: the first cause, or that there is none.
std::string explanation_verdict(const Explanation& explanation);
void render_explanation(Terminal& out, const Explanation& explanation);

}  // namespace cudamedic::output
