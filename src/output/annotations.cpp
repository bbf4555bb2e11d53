#include "output/annotations.hpp"

#include "output/machine_text.hpp"

namespace cudamedic::output {
namespace {

// The page wraps the lines.
Terminal unwrapped_text() { return {false, "", Detail::brief, 1U << 16U}; }

// The escapes are those of ActionCommand.cs in actions/runner. Terminal has escaped any CR.
std::string annotation(Severity severity, Terminal& text) {
  const auto message = replace_all(replace_all(trim(text.take_text()), "%", "%25"), "\n", "%0A");
  return fmt::format("::{} title=cudamedic::{}\n",
                     severity == Severity::note ? "notice" : severity_name(severity),
                     // The job's log would take this for a mark of its own.
                     replace_all(message, "##[", "## ["));
}

}  // namespace

std::string diagnosis_annotations(const std::string& verdict, const std::vector<Finding>& findings,
                                  const Machine& machine) {
  auto text = unwrapped_text();
  text.heading(verdict);
  render_unchecked(text, machine);
  auto lines = annotation(Severity::note, text);
  for (const auto& finding : findings) {
    render_finding(text, finding);
    lines += annotation(finding.severity, text);
  }
  return lines;
}

// One annotation, since the step that failed and its possible causes are read together.
std::string explanation_annotations(const Explanation& explanation) {
  auto severity = explanation.unrecognised.empty() ? Severity::note : Severity::warning;
  for (const auto& finding : explanation.findings) severity = std::min(severity, finding.severity);
  auto text = unwrapped_text();
  render_explanation(text, explanation);
  return annotation(severity, text);
}

}  // namespace cudamedic::output
