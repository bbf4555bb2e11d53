// `fix`, and `apply`, which makes the changes that `fix` left to root.

#include "cli/change_run.hpp"
#include "cli/commands.hpp"
#include "cli/diagnosis.hpp"
#include "cli/explain.hpp"
#include "diagnose/diagnose.hpp"
#include "os/identity.hpp"
#include "output/json_output.hpp"
#include "output/repair_text.hpp"
#include "records/action_words.hpp"
#include "repair/repair_plan.hpp"
#include "repair/startup_block.hpp"
#include "util/escape.hpp"
#include "util/ranges.hpp"

namespace cudamedic {
namespace {

// sudo's own environment would diagnose differently, so root gets the actions, not the question.
std::string privileged_command(const Invocation& invocation, const std::vector<Action>& actions) {
  if (actions.empty()) return "";
  auto command = "sudo " + shell_word(own_program()) + " apply --yes";
  if (!invocation.root().empty()) command += " --root " + shell_word(invocation.root());
  for (const auto& word : action_words(actions)) command += " " + shell_word(word);
  return command;
}

// The machine as a new shell would find it, with the same Python.
Result<Machine> survey_after(Invocation& invocation, const RepairPlan& plan,
                             const Machine& before) {
  // Another context is read again from its files.
  if (invocation.options.names_context() || plan.variables.empty()) return invocation.survey();
  if (before.python) invocation.options.python = before.python->path;
  auto& environment = invocation.environment;
  environment = new_shell_environment(environment, invocation.reader);
  for (const auto& action : plan.variables)
    environment.assign(action.arguments[0],
                       value_after(action, environment.get(action.arguments[0])));
  return invocation.survey();
}

// A finding is not cured while a graver one only keeps it from being listed.
Result<RepairOutcome> judge_repair(Invocation& invocation, const RepairPlan& plan,
                                   const Diagnosis& before) {
  return survey_after(invocation, plan, before.machine).map([&](const Machine& machine) {
    const auto goal = invocation.goal(machine.platform).value_or(before.goal);
    RepairOutcome outcome{.remaining = diagnose(machine, goal, invocation.catalog)};
    const Case after(machine, goal, invocation.catalog);
    for (const auto& finding : before.findings) {
      if (check_rule(finding.id, after).empty()) add_once(outcome.cured, finding.id);
    }
    return outcome;
  });
}

Exit report_outcome(Invocation& invocation, const RepairPlan& plan, RepairOutcome outcome) {
  std::erase_if(outcome.remaining,
                [](const Finding& finding) { return finding.severity == Severity::note; });
  outcome.privileged_command = privileged_command(invocation, plan.privileged);
  if (invocation.options.json) {
    invocation.verbatim = repair_json(plan, outcome);
  } else {
    render_repair_outcome(invocation.out, plan, outcome);
  }
  if ((!plan.privileged.empty() || plan.is_barred) && !invocation.options.dry_run) {
    invocation.failure = "this user may not make all the changes";
    return Exit::unfinished;
  }
  return invocation.fails_on(outcome.remaining) ? Exit::found_error : Exit::done;
}

}  // namespace

Result<Exit> run_fix(Invocation& invocation) {
  const auto& ids = invocation.options.arguments;
  for (const auto& id : ids) {
    if (invocation.catalog.page(id) == nullptr) return unknown_id(invocation.catalog, id);
  }
  ChangeRun run(invocation, invocation.root());
  const auto is_clear = run.begin();
  if (!is_clear) return fail(is_clear.error());
  const auto machine = invocation.survey();
  const auto goal =
      machine.and_then([&](const Machine& found) { return invocation.goal(found.platform); });
  if (!goal) return fail(goal.error());
  Diagnosis diagnosis{*machine, *goal, diagnose(*machine, *goal, invocation.catalog)};
  weigh_against_shell(invocation, diagnosis);
  const auto& before = diagnosis.findings;
  if (!*is_clear) return report_outcome(invocation, {}, {.remaining = before});
  auto plan =
      plan_repairs(*machine, before, ids, invocation.environment, invocation.reader, run.writer());
  for (const auto& id : ids) {
    if (!any(before, [&](const Finding& finding) { return finding.id == id; }))
      plan.notes.push_back("doctor finds no " + id +
                           (goal->builds ? "" : "; it may need --for build"));
  }
  const auto is_applied = run.apply(plan, *machine);
  if (!is_applied) return fail(is_applied.error());
  auto outcome = *is_applied || (plan.empty() && !plan.variables.empty())
                     ? judge_repair(invocation, plan, diagnosis)
                     : RepairOutcome{.remaining = before};
  if (!outcome) return fail(outcome.error());
  outcome->is_applied = *is_applied;
  const auto exit = report_outcome(invocation, plan, *outcome);
  const bool is_unsure = invocation.options.strict && !machine->unchecked.empty();
  return exit == Exit::done && is_unsure ? Exit::found_error : exit;
}

Result<Exit> run_apply(Invocation& invocation) {
  const auto actions = read_action_words(invocation.options.arguments);
  if (!actions) return fail(actions.error());
  ChangeRun run(invocation, invocation.root());
  const auto is_clear = run.begin();
  if (!is_clear || !*is_clear) return is_clear.map([](bool) { return Exit::unfinished; });
  const auto machine = invocation.survey();
  const auto plan = machine.and_then([&](const Machine& found) {
    return plan_actions(*actions, found, invocation.environment, invocation.reader, run.writer());
  });
  if (!plan) return fail(plan.error());
  return run.apply(*plan, *machine).map([&](bool is_applied) {
    return report_outcome(invocation, *plan, {.is_applied = is_applied});
  });
}

}  // namespace cudamedic
