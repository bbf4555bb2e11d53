#include "output/pages.hpp"

#include <fmt/format.h>

#include "output/machine_text.hpp"
#include "output/findings_text.hpp"
#include "output/html_parts.hpp"
#include "output/report_sections.hpp"

namespace cudamedic::output {
namespace {

std::string verdict_html(const std::vector<Finding>& findings) {
  const bool is_bad = !findings.empty() && findings[0].severity != Severity::note;
  return html_text(
      "p", findings_tally(findings) + ".",
      fmt::format("class=\"{}\"", is_bad ? severity_name(findings[0].severity) : "good"));
}

// A layer, with the link that joins it to the one before.
std::string layer_html(std::string_view layer, const Examined& stack) {
  std::string facts;
  for (const auto& fact : stack.facts) {
    if (fact.layer == layer && (fact.is_version || fact.value == "not found"))
      facts += html_text("dt", fact.name) + html_text("dd", fact.value);
  }
  Strings breaks;
  std::string_view tone = "whole";
  for (const auto& finding : stack.findings) {
    if (finding.severity == Severity::note || stack.layers.at(finding.id) != layer) continue;
    if (breaks.empty()) tone = severity_name(finding.severity);
    breaks.push_back(html_text(
        "a", finding.id, fmt::format("href=\"#finding{}\"", &finding - stack.findings.data())));
  }
  const auto* const lead = tone == "error" ? "&#10005; Broken here: " : "! In doubt here: ";
  const auto link =
      html_element("div", breaks.empty() ? "" : lead + join(breaks, ", "), "class=\"link\"");
  const auto box =
      html_element("div",
                   html_text("h3", layer) +
                       (facts.empty() ? "<p class=\"faint\">none</p>" : html_element("dl", facts)),
                   facts.empty() ? "class=\"layer empty\"" : "class=\"layer\"");
  return html_element("li", link + box, fmt::format("class=\"{}\"", tone)) + "\n";
}

// The sections start open, since a browser does not print a closed one.
std::string sections_html(const std::string& heading, const std::vector<ReportSection>& sections) {
  std::string html = sections.empty() ? "" : html_text("h2", heading);
  for (const auto& section : sections)
    html += html_element("details", html_text("summary", section.title) + html_block(section.text),
                         "open");
  return html;
}

std::string table_html(const Strings& headings, const std::vector<Strings>& rows) {
  std::string head;
  std::string body;
  for (const auto& heading : headings) head += html_text("th", heading, "scope=\"col\"");
  for (const auto& row : rows) {
    auto cells = html_text("th", row[0], "scope=\"row\"");
    for (std::size_t at = 1; at < row.size(); ++at) cells += html_text("td", row[at]);
    body += html_element("tr", cells) + "\n";
  }
  return rows.empty() ? ""
                      : html_element("table", html_element("thead", html_element("tr", head)) +
                                                  html_element("tbody", body));
}

std::string group_html(const FleetGroup& group, std::size_t number) {
  std::vector<Strings> rows;
  for (const auto& fact : group.stack.facts) {
    if (number == 1 && fact.is_version) rows.push_back({fact.name, fact.value});
  }
  for (const auto& difference : group.differences) {
    const auto [was, is] = difference_sides(difference);
    rows.push_back(
        {difference.name + (difference.explains.empty()
                                ? ""
                                : " (bears on " + join_as_prose(difference.explains) + ")"),
         was, is});
  }
  return html_text("h2", hosts_text(group.hosts.size()) + ": " + group.range,
                   fmt::format(R"(id="group{}" tabindex="-1")", number)) +
         verdict_html(group.stack.findings) +
         table_html(number == 1 ? Strings{"What", "Version"}
                                : Strings{"What differs", "Largest group", "This group"},
                    rows) +
         html_findings(group.stack.findings);
}

}  // namespace

std::string report_page(const BugReport& report, const Catalog& catalog) {
  const auto& findings = report.stack.findings;
  const auto& platform = report.machine.platform;
  auto body =
      html_text("p",
                fmt::format("{}, {}{}. Names, addresses, GPU UUIDs and credentials are replaced.",
                            platform.name, platform.architecture,
                            report.goal.empty() ? "" : ", for " + report.goal),
                "class=\"faint\"") +
      verdict_html(findings);
  std::string rows;
  for (const auto layer : kStackLayers) rows += layer_html(layer, report.stack);
  body += "<h2>The stack</h2>" + html_element("ol", rows, "class=\"stack\"");
  if (!findings.empty()) body += "<h2>Findings</h2>" + html_findings(findings, "finding");
  if (const auto& log = report.log) {
    body += "<h2>The log</h2>" +
            (log->findings.empty() ? "<p>Nothing recognised.</p>" : html_findings(log->findings));
    if (log->is_truncated)
      body += html_text(
          "p", fmt::format("It is truncated: its gzip data ends after {} lines.", log->lines));
    if (!log->elsewhere.empty())
      body += html_text("p", "It is from another machine or environment: " + log->elsewhere + ".");
    for (const auto& line : log->unrecognised) body += html_block(line.text);
  }
  return html_page("cudamedic report",
                   body + sections_html("The loader", loader_sections(report.machine, catalog)) +
                       sections_html("Details", inventory_sections(report, catalog)));
}

std::string fleet_page(const Fleet& fleet) {
  std::string index;
  std::string groups;
  std::size_t number = 0;
  for (const auto& group : fleet.groups) {
    groups += group_html(group, ++number);
    index +=
        html_element("li", html_text("a", group.range, fmt::format("href=\"#group{}\"", number)) +
                               fmt::format(": {}. {}.", hosts_text(group.hosts.size()),
                                           findings_tally(group.stack.findings)));
  }
  for (const auto& [heading, remarks] :
       {std::pair("Skipped", &fleet.skipped), {"Notes", &fleet.notes}}) {
    std::vector<Strings> rows;
    for (const auto& [host, reason] : folded_remarks(*remarks)) rows.push_back({host, reason});
    if (rows.empty()) continue;
    groups += html_text("h2", heading, fmt::format(R"(id="{}" tabindex="-1")", heading)) +
              table_html({"Host or file", "Why"}, rows);
    index += fmt::format(R"(<li><a href="#{0}">{0}</a>: {1}.</li>)", heading, remarks->size());
  }
  return html_page("cudamedic fleet", html_element("nav", html_element("ul", index)) + groups);
}

}  // namespace cudamedic::output
