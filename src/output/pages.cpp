#include "output/pages.hpp"

#include "output/findings_text.hpp"
#include "output/machine_text.hpp"
#include "redact/redaction.hpp"
#include "util/escape.hpp"

namespace cudamedic::output {
namespace {

constexpr const char* kStyle = R"css(
:root { color-scheme: light dark; --ink: #1b1f24; --paper: #fff; --card: #f3f5f7; --line: #c4cad1; --faint: #525a64;
  --error: #b3261e; --warning: #855700; --good: #176c33; --link: #0b57d0 }
@media screen and (prefers-color-scheme: dark) {
  :root { --ink: #e6e9ed; --paper: #14171b; --card: #1f242a; --line: #47505a; --faint: #a7b0ba;
    --error: #ff948c; --warning: #eec05c; --good: #74d291; --link: #8ab9ff }
}
body { margin: 0 auto; max-width: 60rem; padding: 1rem; color: var(--ink); background: var(--paper);
  font: 1rem/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { margin-bottom: 0 } h2 { margin-top: 2rem; font-size: 1.25rem } h3 { margin: 0; font-size: 1rem }
a { color: var(--link) } :focus-visible { outline: 3px solid var(--link); outline-offset: 2px }
pre { margin: .5rem 0; padding: .6rem; background: var(--card); white-space: pre-wrap; font-size: .8rem; line-height: 1.3 }
summary { cursor: pointer; font-weight: 600; padding: .3rem 0 } .faint, dt { color: var(--faint) }
.error { --tone: var(--error) } .warning { --tone: var(--warning) } .good { --tone: var(--good) } .note { --tone: var(--line) }
article { margin: 1rem 0; padding-left: .9rem; border-left: 4px solid var(--tone) } article p, article ul { margin: .3rem 0 }
article.error b, article.warning b, p.error, p.warning, p.good { color: var(--tone); font-weight: 600 }
.stack { list-style: none; padding: 0 } .stack dl { margin: 0; display: grid; grid-template-columns: minmax(7rem, 11rem) 1fr; gap: 0 1rem }
.stack dd { margin: 0 }
.layer { display: grid; grid-template-columns: 7rem 1fr; gap: 1rem; padding: .5rem .9rem; background: var(--card);
  border: 1px solid var(--line); border-radius: .4rem } .layer p { margin: 0 }
.error > .layer, .warning > .layer { border: 2px solid var(--tone) } .layer.empty { background: none; border-style: dashed }
.link { margin-left: 3rem; min-height: .9rem; padding-left: .7rem; border-left: 3px solid var(--line) }
.error > .link, .warning > .link { padding-block: .4rem; border-left: 3px dotted var(--tone); color: var(--tone); font-weight: 600 }
li:first-child > .link:empty { display: none }
table { border-collapse: collapse; width: 100%; table-layout: fixed }
th, td { padding: .25rem .6rem; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top } tbody th { font-weight: 400 }
@media (max-width: 36rem) { .layer, .stack dl { display: block } }
@media print { :root { color-scheme: light } article, .stack li, tr { break-inside: avoid } h2, summary { break-after: avoid } }
)css";

// `inside` is already HTML.
std::string html_element(std::string_view tag, std::string_view inside,
                         std::string_view attributes = "") {
  return fmt::format("<{0}{1}{2}>{3}</{0}>", tag, attributes.empty() ? "" : " ", attributes,
                     inside);
}

// `text` is escaped, and its credentials are hidden.
std::string html_text(std::string_view tag, std::string_view text,
                      std::string_view attributes = "") {
  return html_element(tag, markup_text(redact::without_credentials(text)), attributes);
}

std::string html_block(std::string_view text) {
  return html_element("pre", markup_lines(redact::without_credentials(text))) + "\n";
}

std::string html_findings(const std::vector<Finding>& findings, const std::string& anchor = "") {
  std::string html;
  for (const auto& finding : findings) {
    const auto severity = severity_name(finding.severity);
    auto inside =
        html_element("h3", html_text("b", fmt::format("{}[{}]", severity, finding.id)) + " " +
                               markup_text(redact::without_credentials(finding.message.text())));
    std::string evidence;
    for (const auto& item : finding.evidence) evidence += html_text("li", item.text());
    if (!evidence.empty()) inside += html_element("ul", evidence);
    inside +=
        html_element("p", "<strong>Fix:</strong> " +
                              markup_text(redact::without_credentials(finding.remedy.summary)));
    Strings commands;
    for (const auto& line : finding.remedy.lines()) commands.push_back(printable(line));
    if (!commands.empty()) inside += html_block(join(commands, "\n"));
    for (const auto& effect : side_effects(finding.remedy.commands))
      inside += html_text("p", "Note: " + effect);
    const auto id = anchor.empty() ? ""
                                   : fmt::format(R"( id="{}{}" tabindex="-1")", anchor,
                                                 &finding - findings.data());
    html += html_element("article", inside, fmt::format("class=\"{}\"{}", severity, id)) + "\n";
  }
  return html;
}

// One file, with no script, that fetches nothing.
std::string html_page(std::string_view title, std::string_view body) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}</title><style>{1}</style></head>
<body><main><h1>{0}</h1>
{2}</main></body></html>
)",
                     markup_text(title), kStyle, body);
}

std::string verdict_html(const std::vector<Finding>& findings) {
  const bool is_bad = !findings.empty() && findings[0].is_problem();
  return html_text(
      "p", findings_tally(findings) + ".",
      fmt::format("class=\"{}\"", is_bad ? severity_name(findings[0].severity) : "good"));
}

// A layer, with the link that joins it to the one before.
std::string layer_html(std::string_view layer, const Examined& stack) {
  std::string facts;
  for (const auto& fact : stack.facts) {
    if (fact.layer == layer && (fact.is_version || fact.value == kNotFound))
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
  return html_text("h2", counted(group.hosts.size(), "host") + ": " + group.range,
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
                               fmt::format(": {}. {}.", counted(group.hosts.size(), "host"),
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
