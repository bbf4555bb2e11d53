#include "cli/commands.hpp"
#include "cli/diagnosis.hpp"
#include "cli/explain.hpp"
#include "explain/explain.hpp"
#include "fleet/stack_facts.hpp"
#include "output/json_output.hpp"
#include "output/pages.hpp"
#include "output/report_markdown.hpp"
#include "records/privacy.hpp"

namespace cudamedic {
namespace {

void anonymize(std::vector<Finding>& findings,
               const std::function<std::string(const std::string&)>& anonymous) {
  for (auto& finding : findings) {
    for (auto* text : {&finding.message, &finding.fix.summary}) *text = anonymous(*text);
    for (auto& item : finding.evidence) item = anonymous(item);
    for (auto& step : finding.fix.commands)
      step = Step(anonymous(step.text)).with_side_effect(anonymous(step.side_effect));
    if (!finding.log) continue;
    for (auto* text : {&finding.log->line.text, &finding.log->symptom, &finding.log->separate})
      *text = anonymous(*text);
    for (auto& [name, value] : finding.log->facts) value = anonymous(value);
  }
}

Result<Explanation> explain_log(Invocation& invocation, Anonymizer anonymous) {
  auto verdict = read_log(invocation);
  if (!verdict) return fail(verdict.error());
  for (auto& symptom : verdict->symptoms) {
    anonymous.note_hosts_in(symptom.line.text);
    symptom.support.clear();
  }
  for (const auto& line : verdict->unrecognised) anonymous.note_hosts_in(line.text);
  return explain_here(invocation, *verdict).map([&](Explanation explanation) {
    shorten_quotes(explanation);
    anonymize(explanation.findings, [&](const std::string& text) { return anonymous.quote(text); });
    for (auto& line : explanation.unrecognised) line.text = anonymous.quote(line.text);
    explanation.elsewhere = anonymous.quote(explanation.elsewhere);
    return explanation;
  });
}

}  // namespace

Result<Exit> run_report(Invocation& invocation) {
  const auto& options = invocation.options;
  auto diagnosis = diagnose_subject(invocation, {.is_for_snapshot = true});
  if (!diagnosis) return fail(diagnosis.error());
  const Anonymizer anonymous(diagnosis->machine);
  BugReport report{std::move(diagnosis->machine), anonymous(diagnosis->goal.name)};
  anonymous.apply(report.machine);
  anonymize(diagnosis->findings, anonymous);
  report.stack = {examine(report.machine, diagnosis->goal, invocation.catalog).facts,
                  diagnosis->findings};
  if (!options.log.empty()) {
    const auto explanation = explain_log(invocation, anonymous);
    if (!explanation) return fail(explanation.error());
    report.log = *explanation;
  }
  const auto write = options.html ? report_page : report_markdown;
  return invocation
      .deliver(options.output_file,
               options.json ? bug_report_json(report) : write(report, invocation.catalog))
      .map([&] {
        const bool is_unsure =
            !report.machine.unchecked.empty() ||
            (report.log && (report.log->is_truncated || !report.log->unrecognised.empty()));
        return invocation.fails_on(report.stack.findings) || (options.strict && is_unsure)
                   ? Exit::found_error
                   : Exit::done;
      });
}

}  // namespace cudamedic
