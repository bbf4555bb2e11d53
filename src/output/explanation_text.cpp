
#include <span>

#include "output/findings_text.hpp"

namespace cudamedic::output {
namespace {

constexpr std::size_t kMostCandidates = 3;

// Several possible causes of one log line, with their shared evidence shown once.
void render_candidates(Terminal& out, std::span<const Finding> group) {
  const auto& log = *group[0].log;
  auto shared = group[0].evidence;
  std::erase_if(shared, [&](const Sentence& item) { return !has(group.back().evidence, item); });
  out.blank_line();
  out.paragraph(fmt::format("{} possible causes: ", group.size()), log.symptom, 4, Tone::strong);
  out.rows("  because", texts_of(shared), kDetailIndent);
  out.row("  decide", "run this where the program failed, in the same environment", kDetailIndent);
  out.command(log.separate, kDetailIndent);
  const auto shown = out.is_verbose() ? group.size() : std::min(group.size(), kMostCandidates);
  for (auto finding : group.first(shown)) {
    std::erase_if(finding.evidence, [&](const Sentence& item) { return has(shared, item); });
    out.blank_line();
    out.paragraph(fmt::format("{}[{}]: ", confidence_name(finding.log->confidence), finding.id),
                  finding.message.text(), 4, Tone::doubtful);
    render_details(out, finding);
  }
  Strings others;
  for (auto at = shown; at < group.size(); ++at) others.push_back(group[at].id);
  if (others.empty()) return;
  out.blank_line();
  out.paragraph("Less likely: ", join(others, ", ") + "; --verbose shows them", 2);
}

void render_failure(Terminal& out, const LogFailure& failure) {
  if (failure.steps.empty()) return;
  out.blank_line();
  out.paragraph("It failed while ", join(failure.steps, ", as part of ") + ".", 2);
}

void render_unrecognised(Terminal& out, const Explanation& explanation) {
  const bool has_errors = !explanation.unrecognised.empty();
  if ((!explanation.findings.empty() || explanation.is_truncated) && !has_errors) return;
  out.blank_line();
  if (explanation.lines == 0) {
    out.heading("The log is empty. ", "To pipe a command's errors too, put 2>&1 before the |.");
  } else if (!has_errors && !explanation.cured.empty()) {
    out.heading("No error remains.");
  } else if (!has_errors) {
    out.heading("Nothing recognised. ",
                "No line of the log has the usual form of an error. If a program runs, but not on "
                "the GPU, this says why:");
    out.command("cudamedic run --why -- COMMAND", kDetailIndent);
  } else if (explanation.findings.empty()) {
    out.heading("Nothing recognised. ", "The first error lines are:");
  } else {
    out.paragraph("", "That may not be why it failed. These error lines were not recognised:", 0);
  }
  for (const auto& line : explanation.unrecognised)
    out.row(fmt::format("  {}", line.number), line.text, kDetailIndent);
  if (!has_errors) return;
  out.row("  next", explanation.failure.next.summary, kDetailIndent);
  for (const auto& command : explanation.failure.next.commands)
    out.command(command.text, kDetailIndent);
}

}  // namespace

std::string explanation_verdict(const Explanation& explanation) {
  const auto* cause = first_where(explanation.findings, &Finding::is_problem);
  if (cause != nullptr)
    return fmt::format("The {} cause is {}.", confidence_name(cause->log->confidence), cause->id);
  return explanation.unrecognised.empty() ? "The log shows no fault of the environment."
                                          : "The log's errors were not recognised.";
}

void render_explanation(Terminal& out, const Explanation& explanation) {
  if (explanation.is_truncated) {
    out.remark(
        "This log is truncated: ",
        fmt::format("its gzip data ends early, so only {} lines were read.", explanation.lines));
  }
  if (!explanation.elsewhere.empty())
    out.remark("This log is from another machine or environment: ",
               explanation.elsewhere + ". Nothing below is confirmed from here.");
  for (const auto& line : explanation.cured)
    out.remark("Later lines show that this is over: ",
               fmt::format("line {}: {}", line.number, line.text));
  render_failure(out, explanation.failure);
  for (std::span rest(explanation.findings); !rest.empty();) {
    const auto& first = *rest[0].log;
    const auto end = std::ranges::find_if(rest, [&](const Finding& finding) {
      return first.separate.empty() || finding.log->line.number != first.line.number;
    });
    const auto count = static_cast<std::size_t>(std::max<std::ptrdiff_t>(end - rest.begin(), 1));
    if (count > 1) {
      render_candidates(out, rest.first(count));
    } else {
      render_finding(out, rest[0]);
    }
    rest = rest.subspan(count);
  }
  render_unrecognised(out, explanation);
  if (explanation.findings.empty()) return;
  out.blank_line();
  out.paragraph("", "More: cudamedic explain --id " + explanation.findings[0].id, 2);
}

}  // namespace cudamedic::output
