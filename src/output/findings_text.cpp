#include "output/findings_text.hpp"

namespace cudamedic::output {
namespace {

Tone tone_of(Severity severity) {
  if (severity == Severity::error) return Tone::bad;
  return severity == Severity::warning ? Tone::doubtful : Tone::strong;
}

// The data files wrap their text, and mark a new paragraph with an empty line.
Strings paragraphs_of(const std::string& text) {
  Strings paragraphs;
  for (std::string_view rest = text; !rest.empty(); rest = after(rest, "\n\n"))
    paragraphs.push_back(single_spaced(before(rest, "\n\n")));
  return paragraphs;
}

}  // namespace

void render_title(Terminal& out, const Finding& finding) {
  const auto remark =
      finding.log ? fmt::format(" ({})", confidence_name(finding.log->confidence)) : "";
  out.blank_line();
  out.paragraph(fmt::format("{}[{}]: ", severity_name(finding.severity), finding.id),
                finding.message.text() + remark, 4, tone_of(finding.severity));
}

void render_finding(Terminal& out, const Finding& finding) {
  render_title(out, finding);
  render_details(out, finding);
}

void render_details(Terminal& out, const Finding& finding) {
  out.rows("  because", texts_of(finding.evidence), kDetailIndent);
  const auto& remedy = finding.remedy;
  out.row("  fix", remedy.summary, kDetailIndent);
  if (!remedy.shortcut.empty()) out.command(remedy.shortcut, kDetailIndent);
  if (!remedy.shortcut.empty() && !remedy.commands.empty())
    out.row("  or", "by hand:", kDetailIndent);
  for (const auto& command : remedy.commands) out.command(command.text, kDetailIndent);
  if (const auto effects = side_effects(finding.remedy.commands); !effects.empty())
    out.row("  note", join(effects, "; "), kDetailIndent);
}

std::string findings_tally(const std::vector<Finding>& findings) {
  Strings counts;
  for (const auto severity : {Severity::error, Severity::warning}) {
    const auto count = std::ranges::count(findings, severity, &Finding::severity);
    if (count > 0)
      counts.push_back(counted(static_cast<std::size_t>(count), severity_name(severity)));
  }
  return counts.empty() ? "No problems found" : join(counts, ", ");
}

std::string doctor_verdict(const std::vector<Finding>& findings, std::size_t unchecked,
                           const std::optional<ProgramVerdict>& program) {
  return (program ? program->text + " " : "") + findings_tally(findings) +
         (unchecked > 0 ? fmt::format(", {} unchecked.", unchecked) : ".");
}

void render_lead(Terminal& out, const std::string& verdict, const std::vector<Finding>& findings,
                 const std::vector<NextStep>& next_steps) {
  const auto* first = first_where(findings, &Finding::is_problem);
  if (first == nullptr) {
    out.heading(verdict, "", Tone::good);
  } else if (first->remedy.shortcut.empty()) {
    out.paragraph(verdict + " ", "Next: " + first->remedy.summary + ".", 2,
                  tone_of(first->severity));
  } else {
    out.paragraph(verdict + " ", "Next:", 2, tone_of(first->severity));
    out.command(first->remedy.shortcut, 2);
  }
  for (const auto& [reason, command] : next_steps) {
    out.paragraph("", reason, 0);
    out.command(command, 2);
  }
  out.blank_line();
}

void render_diagnosed(Terminal& out, const std::vector<Finding>& findings) {
  for (const auto& finding : findings) {
    render_title(out, finding);
    if (finding.is_problem() || out.is_verbose()) render_details(out, finding);
  }
}

void render_further_reading(Terminal& out, const std::vector<Finding>& findings) {
  Strings ways;
  if (any(findings, &Finding::is_problem))
    ways.push_back("cudamedic explain --id " + findings[0].id);
  if (!out.is_verbose() && !std::ranges::all_of(findings, &Finding::is_problem))
    ways.emplace_back("add --verbose for each note's evidence and fix");
  if (!ways.empty()) out.blank_line();
  out.rows("More:", ways, 6, Tone::plain);
}

void render_page(Terminal& out, const FindingPage& page) {
  out.paragraph(page.id + ": ", page.cause, 2, Tone::strong);
  for (const auto& paragraph : paragraphs_of(page.text)) {
    out.blank_line();
    out.paragraph("", paragraph, 0);
  }
  out.blank_line();
  out.rows("Seen as", page.symptoms, 9, Tone::strong);
  out.blank_line();
  out.row("Remedy", paragraphs_of(page.remedy).at(0), 9, Tone::strong);
}

std::string pages_as_markdown(const std::vector<FindingPage>& pages) {
  std::string text =
      "# Findings\n\n<!-- Written by `make docs` from data/findings.toml. -->\n\n"
      "An id names a cause, and `cudamedic explain --id ID` prints its page. An error means that\n"
      "something you have, or asked for, will fail. A warning means that it may.\n";
  for (const auto& page : pages) {
    text += fmt::format("\n## {}\n\n**{}.**{}\n\n{}\n\nSeen as:\n\n", page.id, page.cause,
                        page.needs_log ? " Only a log shows this." : "", trim(page.text));
    for (const auto& symptom : page.symptoms) text += fmt::format("    {}\n", symptom);
    text += fmt::format("\nRemedy: {}\n", trim(page.remedy));
  }
  return text;
}

}  // namespace cudamedic::output
