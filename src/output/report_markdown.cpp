#include "output/report_markdown.hpp"

#include <fmt/format.h>

#include "output/explanation_text.hpp"
#include "output/findings_text.hpp"
#include "output/machine_text.hpp"
#include "output/report_sections.hpp"

namespace cudamedic::output {
namespace {

// All text from the machine goes in such a code block, whose fence that text cannot close.
std::string fenced(std::string_view text) {
  std::string fence = "```";
  while (contains(text, fence)) fence += fence;
  return fmt::format("{0}text\n{1}\n{0}\n", fence, trim(text, "\n"));
}

}  // namespace

std::string report_markdown(const BugReport& report, const Catalog& catalog) {
  Terminal out(false, "", 120);
  render_summary(out, report.machine, catalog);
  for (const auto& finding : report.stack.findings) render_finding(out, finding);
  auto text = fmt::format(
      "## cudamedic report\n\n**{}.** Names, addresses, GPU UUIDs and credentials are "
      "replaced.\n\n{}",
      findings_tally(report.stack.findings), fenced(out.take_text()));
  if (report.log) {
    render_explanation(out, *report.log);
    text += "\n### The log\n\n" + fenced(out.take_text());
  }
  auto sections = inventory_sections(report, catalog);
  for (const auto& section : loader_sections(report.machine, catalog)) {
    if (section.is_load_failure) sections.push_back({"What fails to load", section.text});
  }
  for (const auto& section : sections)
    text += fmt::format("\n<details><summary>{}</summary>\n\n{}\n</details>\n", section.title,
                        fenced(section.text));
  return text;
}

}  // namespace cudamedic::output
