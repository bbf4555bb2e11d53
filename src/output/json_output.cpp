#include "output/json_output.hpp"

#include <cmath>

#include "output/findings_text.hpp"
#include "records/json_values.hpp"
#include "redact/redaction.hpp"
#include "util/path.hpp"

namespace cudamedic::output {
namespace {

using records::array_of;
using records::Json;
using records::or_null;

constexpr int kSchema = 1;

// NOLINTNEXTLINE(misc-no-recursion): as deep as our own documents.
void hide_credentials_in(Json& value) {
  if (value.is_string()) value = redact::without_credentials(value.get_ref<const std::string&>());
  if (!value.is_structured()) return;
  for (auto& inner : value) hide_credentials_in(inner);
}

// `exact` holds the fields that a program will use as they are.
std::string document(Json fields, const Json& exact = Json::object()) {
  Json whole = {{"schema", kSchema}};
  hide_credentials_in(fields);
  whole.update(exact);
  whole.update(fields);
  // JSON cannot hold a name that is not UTF-8; its odd bytes become U+FFFD.
  return whole.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
}

Json finding_json(const Finding& finding) {
  const auto& remedy = finding.remedy;
  Strings commands;
  for (const auto& command : remedy.commands) commands.push_back(command.text);
  if (commands.empty()) commands = remedy.lines();
  const auto effects = side_effects(remedy.commands);
  Strings remedy_text = {remedy.summary +
                         (effects.empty() ? "" : " (" + join(effects, "; ") + ")")};
  append(remedy_text, remedy.lines());
  Json object = {{"id", finding.id},
                 {"severity", severity_name(finding.severity)},
                 {"subject", or_null(finding.subject.name)},
                 {"message", finding.message.text()},
                 {"evidence", texts_of(finding.evidence)},
                 {"fix", join(remedy_text, "\n")},
                 {"shortcut", or_null(remedy.shortcut)},
                 {"commands", commands},
                 {"specs", remedy.specs},
                 {"side_effects", effects}};
  if (const auto& log = finding.log) {
    object.update({{"confidence", confidence_name(log->confidence)},
                   {"line", log->line.text},
                   {"line_number", log->line.number},
                   {"facts", log->facts},
                   {"symptom", log->symptom},
                   {"signature", log->signature},
                   {"separate", or_null(log->separate)}});
  }
  return object;
}

Json change_json(const Change& change) {
  return {{"kind", change_name(change.kind)},
          {"path", change.path},
          {"new_path", or_null(change.new_path)}};
}

Json check_json(const Check& check) {
  return {{"id", check.id()},
          {"layer", check.suite},
          {"status", check.status_name()},
          {"needs_gpu", check.needs_gpu()},
          {"detail", check.detail},
          {"seconds", std::round(check.seconds * 1000) / 1000},
          {"output", or_null(check.output)},
          {"findings", array_of(check.findings, finding_json)}};
}

Json difference_json(const Difference& difference) {
  return {{"layer", difference.layer},
          {"name", difference.name},
          {"before", or_null(difference.before)},
          {"after", or_null(difference.after)},
          {"explains", difference.explains}};
}

Json facts_json(const std::vector<StackFact>& facts, bool only_versions) {
  auto json = Json::object();
  for (const auto& fact : facts) {
    if (fact.is_version || !only_versions) json[fact.name] = fact.value;
  }
  return json;
}

Json page_fields(const FindingPage& page) {
  return {{"id", page.id},
          {"cause", page.cause},
          {"text", page.text},
          {"symptoms", page.symptoms},
          {"remedy", page.remedy}};
}

Json unchecked_json(const Machine& machine) {
  return array_of(machine.unchecked, [](const Unchecked& item) {
    return Json{{"what", item.what}, {"reason", item.reason}};
  });
}

}  // namespace

std::string doctor_json(const Machine& machine, const std::string& goal,
                        const std::vector<Finding>& findings,
                        const std::vector<Difference>& from_shell,
                        const std::optional<ProgramVerdict>& verdict) {
  const auto answer = [](std::optional<bool> value) { return value ? Json(*value) : Json(); };
  Json program;
  if (machine.program && verdict)
    program = {{"name", machine.program->name},
               {"path", or_null(machine.program->path)},
               {"can_use_gpu", answer(verdict->can_use_gpu)},
               {"uses_gpu", answer(machine.program->uses_gpu)},
               {"verdict", verdict->text}};
  return document({{"verdict", doctor_verdict(findings, machine.unchecked.size(), verdict)},
                   {"goal", or_null(goal)},
                   {"program", program},
                   {"differences", array_of(from_shell, difference_json)},
                   {"findings", array_of(findings, finding_json)},
                   {"unchecked", unchecked_json(machine)},
                   {"machine", records::machine_json(machine)}});
}

std::string list_json(const Machine& machine) {
  return document(
      {{"machine", records::machine_json(machine)}, {"unchecked", unchecked_json(machine)}});
}

std::string trace_json(const TracedTarget& target) {
  Json fields = {{"target", target.path},
                 {"interpreter", or_null(target.interpreter)},
                 {"loads", target.loads()},
                 {"skipped", target.skipped}};
  records::add_trace_json(fields, target.trace);
  fields["gpu_code"] = records::gpu_code_json(target.gpu_code);
  return document(fields);
}

std::string explanation_json(const Explanation& explanation) {
  const auto line_json = [](const LogLine& line) {
    return Json{{"line", line.text}, {"line_number", line.number}};
  };
  const auto& failure = explanation.failure;
  Json failed;
  if (failure.first_error)
    failed = {{"steps", failure.steps},
              {"package", or_null(failure.package)},
              {"first_error", line_json(*failure.first_error)},
              {"next", failure.next.summary},
              {"commands",
               array_of(failure.next.commands, [](const ShellLine& line) { return line.text; })}};
  return document({{"verdict", explanation_verdict(explanation)},
                   {"findings", array_of(explanation.findings, finding_json)},
                   {"failure", failed},
                   {"cured", array_of(explanation.cured, line_json)},
                   {"unrecognised", array_of(explanation.unrecognised, line_json)},
                   {"elsewhere", or_null(explanation.elsewhere)},
                   {"lines", explanation.lines},
                   {"truncated", explanation.is_truncated},
                   {"matched", explanation.matched}});
}

std::string environment_json(const EnvironmentPlan& plan, const std::string& refusal) {
  Json values = {{"set", Json::object()}, {"unset", Json::array()}};
  for (const auto& [name, value] : plan.values) {
    if (value) values["set"][name] = *value;
    if (!value) values["unset"].push_back(name);
  }
  Json fields;
  fields["reasons"] = array_of(plan.changes, [](const VariableChange& change) {
    return Json{{"name", change.action.arguments[0]}, {"reason", change.reason}};
  });
  fields.update({{"notes", plan.notes}, {"refusal", or_null(refusal)}});
  return document(fields, values);
}

std::string repair_json(const RepairPlan& plan, const RepairOutcome& outcome) {
  const auto text_of = [](const ShellLine& step) { return step.text; };
  return document({{"applied", outcome.is_applied},
                   {"changes", array_of(plan.changes, change_json)},
                   {"refreshes_cache", plan.refreshes_cache},
                   {"delegated", array_of(plan.delegated, text_of)},
                   {"side_effects", plan.side_effects},
                   {"privileged", or_null(outcome.privileged_command)},
                   {"notes", plan.notes},
                   {"cured", outcome.cured},
                   {"findings", array_of(outcome.remaining, finding_json)}});
}

std::string history_json(const std::vector<JournalEntry>& entries) {
  return document({{"history", array_of(entries, [](const JournalEntry& entry) {
                      return Json{{"number", entry.number},
                                  {"state", state_name(entry.state)},
                                  {"time", entry.time},
                                  {"title", entry.title},
                                  {"changes", array_of(entry.changes, change_json)}};
                    })}});
}

namespace {

Json stack_json(const std::vector<ResolvedComponent>& components) {
  constexpr std::array kProviders = {"store", "machine", "python", "system"};
  Json stack;
  for (const auto& item : components) {
    stack[item.name] = {{"version", item.version.text()},
                        {"cuda", or_null(item.cuda)},
                        {"from", kProviders.at(static_cast<std::size_t>(item.provider))},
                        {"why", item.why}};
  }
  return stack;
}

Json left_out_json(const LeftOut& item) { return {{"name", item.name}, {"reason", item.reason}}; }

}  // namespace

std::string setup_json(const SetupOutcome& outcome) {
  const auto& plan = outcome.plan;
  const auto absolute = [&](const std::string& path) {
    return Json(normal_path(join_path(outcome.folder, path)));
  };
  auto extensions = plan.sources;
  std::erase_if(extensions, [](const PlannedSource& source) { return !source.is_extension; });
  Json packages = Json::object();
  for (const auto& package : plan.conda_packages) packages[package.name] = package.version;
  for (const auto& package : plan.packages) packages[package.name] = package.version;
  for (const auto& source : plan.sources) packages[source.name] = source.version;
  const auto extension_json = [&](const PlannedSource& source) {
    return Json{
        {"name", source.name},
        {"path", source.is_local()
                     ? absolute(source.location)
                     : Json(source.location.empty() ? source.name : public_url(source.location))},
        {"route", source.route.empty() ? "source" : source.route}};
  };
  const auto pin_json = [](const ChangedPin& pin) {
    return Json{
        {"name", pin.name}, {"wanted", pin.wanted}, {"chosen", pin.chosen}, {"reason", pin.reason}};
  };
  return document({{"ready", outcome.is_ready},
                   {"applied", outcome.is_applied},
                   {"solved", plan.is_solved},
                   {"stack", stack_json(plan.stack)},
                   {"environment", outcome.environment},
                   {"files", array_of(plan.files, absolute)},
                   {"packages", packages},
                   {"extensions", array_of(extensions, extension_json)},
                   {"changed_pins", array_of(plan.changed_pins, pin_json)},
                   {"added", array_of(plan.added, left_out_json)},
                   {"left_out", array_of(plan.left_out, left_out_json)},
                   {"notes", plan.notes},
                   {"checks", array_of(outcome.checks, check_json)}});
}

std::string stack_plan_json(const Resolution& plan, const Installation* installation) {
  auto reasons = plan.reasons;
  if (!plan.nearest_change.empty())
    reasons.push_back("the nearest change that works: " + plan.nearest_change);
  Json fields = {{"stack", stack_json(plan.components)},
                 {"reasons", reasons},
                 {"nearest", plan.nearest_specs},
                 {"jetpack", or_null(plan.jetpack)},
                 {"assumptions", plan.assumptions},
                 {"notes", plan.notes},
                 {"left_out", array_of(plan.left_out, left_out_json)},
                 {"commands", plan.commands}};
  if (installation != nullptr) {
    fields.update({{"applied", installation->is_applied},
                   {"path", or_null(installation->path)},
                   {"parts", array_of(installation->parts, records::part_json)},
                   {"system_commands", installation->commands},
                   {"system_removals", installation->removals},
                   {"checks", array_of(installation->checks, check_json)},
                   {"findings", array_of(installation->findings, finding_json)}});
  }
  return document(fields);
}

std::string store_change_json(const Store& store, bool is_applied, std::int64_t freed) {
  return document(
      {{"applied", is_applied}, {"freed", freed}, {"store", records::store_json(store)}});
}

std::string build_outcomes_json(const std::vector<BuildOutcome>& outcomes) {
  const auto port_json = [](const AppliedPort& port) {
    return Json{{"name", port.name}, {"why", port.why}, {"files", port.files}};
  };
  const auto outcome_json = [&](const BuildOutcome& outcome) {
    return Json{{"target", outcome.target},
                {"route", or_null(outcome.route)},
                {"product", or_null(outcome.product)},
                {"log", or_null(outcome.log)},
                {"installed", outcome.is_installed},
                {"adjustments", outcome.adjustments},
                {"ports", array_of(outcome.ports, port_json)},
                {"gpu_code", records::gpu_code_json(outcome.gpu_code)},
                {"findings", array_of(outcome.findings, finding_json)}};
  };
  return document(outcomes.size() == 1 ? outcome_json(outcomes[0])
                                       : Json{{"builds", array_of(outcomes, outcome_json)}});
}

std::string verification_json(const Verification& verification) {
  const auto gpu_json = [](const StartedGpu& gpu) {
    return Json{{"name", gpu.name},
                {"compute_capability", capability_text(gpu.sm)},
                {"memory", gpu.memory}};
  };
  auto findings = Json::array();
  for (const auto& check : verification.checks) {
    for (const auto& finding : check.findings) findings.push_back(finding_json(finding));
  }
  return document({{"checks", array_of(verification.checks, check_json)},
                   {"gpus", array_of(verification.gpus, gpu_json)},
                   {"findings", findings}});
}

std::string comparison_json(const Comparison& comparison) {
  return document({{"before", comparison.before},
                   {"after", comparison.after},
                   {"differences", array_of(comparison.differences, difference_json)},
                   {"new_findings", array_of(comparison.new_findings, finding_json)},
                   {"gone_findings", array_of(comparison.gone_findings, finding_json)}});
}

std::string fleet_json(const Fleet& fleet) {
  const auto group_json = [](const FleetGroup& group) {
    return Json{{"hosts", group.hosts},
                {"range", group.range},
                {"findings", array_of(group.stack.findings, finding_json)},
                {"versions", facts_json(group.stack.facts, true)},
                {"differences", array_of(group.differences, difference_json)}};
  };
  const auto remark_json = [](const FleetRemark& remark) {
    return Json{{"host", remark.host}, {"reason", remark.reason}};
  };
  return document({{"groups", array_of(fleet.groups, group_json)},
                   {"skipped", array_of(fleet.skipped, remark_json)},
                   {"notes", array_of(fleet.notes, remark_json)}});
}

std::string bug_report_json(const BugReport& report) {
  return document(
      {{"goal", or_null(report.goal)},
       {"findings", array_of(report.stack.findings, finding_json)},
       {"log_findings", array_of(report.log.value_or(Explanation()).findings, finding_json)},
       {"log_truncated", report.log && report.log->is_truncated},
       {"stack", facts_json(report.stack.facts, false)},
       {"details", report.machine.details},
       {"unchecked", unchecked_json(report.machine)},
       {"machine", records::machine_json(report.machine)}});
}

std::string page_json(const FindingPage& page) { return document(page_fields(page)); }

std::string pages_json(const std::vector<FindingPage>& pages) {
  return document({{"pages", array_of(pages, page_fields)}});
}

std::string text_json(const std::string& text) { return document({{"text", text}}); }

std::string saved_json(const std::string& path) { return document({{"saved", path}}); }

std::string failure_json(const std::string& printed, std::string_view code,
                         const std::string& message) {
  return document({{"error", {{"code", code}, {"message", message}}}},
                  printed.empty() ? Json::object() : Json::parse(printed));
}

}  // namespace cudamedic::output
