#include "output/html_parts.hpp"

#include <fmt/format.h>

#include "redact/credentials.hpp"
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

}  // namespace

}  // namespace cudamedic::output
