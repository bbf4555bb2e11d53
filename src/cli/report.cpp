#include "cli/commands.hpp"
#include "cli/diagnosis.hpp"
#include "cli/explain.hpp"
#include "fleet/stack_facts.hpp"
#include "records/json_output.hpp"
#include "records/privacy.hpp"
#include "render/pages.hpp"
#include "render/report_markdown.hpp"

namespace cudamedic {
namespace {

void anonymize(std::vector<Finding>& findings, const Anonymizer& anonymous) {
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

Result<Explanation> explain_log(Invocation& invocation, const Anonymizer& anonymous) {
  return read_log(invocation)
      .and_then([&](const LogVerdict& verdict) { return explain_here(invocation, verdict); })
      .map([&](Explanation explanation) {
        anonymize(explanation.findings, anonymous);
        for (auto& line : explanation.unrecognised) line.text = anonymous(line.text);
        explanation.elsewhere = anonymous(explanation.elsewhere);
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
  report.stack = {examine(report.machine, diagnosis->goal, invocation.knowledge).facts,
                  diagnosis->findings};
  if (!options.log.empty()) {
    const auto explanation = explain_log(invocation, anonymous);
    if (!explanation) return fail(explanation.error());
    report.log = *explanation;
  }
  const auto write = options.html ? report_page : report_markdown;
  return invocation
      .deliver(options.output_file,
               options.json ? bug_report_json(report) : write(report, invocation.knowledge))
      .map([&] {
        return invocation.fails_on(report.stack.findings) ? Exit::found_error : Exit::done;
      });
}

}  // namespace cudamedic
