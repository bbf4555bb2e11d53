#include "cli/diagnosis.hpp"

#include <fmt/format.h>

#include "cli/replay.hpp"
#include "cli/subjects.hpp"
#include "diagnose/diagnose.hpp"
#include "diagnose/stacks.hpp"
#include "diagnose/steps.hpp"
#include "environment/environment.hpp"
#include "fleet/differences.hpp"
#include "fleet/stack_facts.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic {
namespace {

Result<void> judge_by_stack(Invocation& invocation, Diagnosis& diagnosis, const Stack& stack) {
  const auto& goal = diagnosis.goal;
  const Finding aside{"toolkit-not-on-path",
                      Severity::note,
                      "this is with the store's stack, which this shell does not use by itself",
                      {diagnosis.machine.store.folder_of(stack)},
                      {"put `cudamedic run --` before a command, or switch the shell",
                       {"eval \"$(cudamedic env" +
                        (goal.name.empty() ? "" : " --for " + shell_word(goal.name)) + ")\""}}};
  const auto& snapshot = invocation.snapshot;
  if (snapshot && !snapshot->under_stack.contains(goal.name)) return {};
  auto inside = snapshot ? replay(invocation, snapshot->under_stack.at(goal.name))
                         : survey_in_stack(invocation, diagnosis.machine, goal, stack.name);
  if (!inside) return fail(inside.error());
  diagnosis.machine = std::move(*inside);
  diagnosis.findings = diagnose(diagnosis.machine, goal, invocation.catalog);
  diagnosis.findings.push_back(aside);
  return {};
}

// The steps from the context's variables to the shell's. A list changes entry by entry, so that the
// context keeps its own; PATH stays, since it may choose the interpreter.
std::vector<Action> steps_towards(const Machine& shell, const Machine& context,
                                  const std::vector<Difference>& differences) {
  std::vector<Action> actions;
  for (const auto& difference : differences) {
    const auto& name = difference.name;
    if (difference.layer != "Environment" ||
        !matches_any(name, {"LD_*", "PYTHONPATH", "CUDA*", "NVIDIA_*", "*_ROOT", "CC", "CXX",
                            "*CPATH", "LIBRARY_PATH"}))
      continue;
    const auto theirs = shell.value_of(name);
    const auto ours = context.value_of(name);
    if (!matches_any(name, {"LD_*", "PYTHONPATH", "CPATH", "LIBRARY_PATH"})) {
      actions.push_back(shell.variable(name) == nullptr
                            ? Action{Action::Kind::unset, {name}}
                            : Action{Action::Kind::set, {name, theirs}});
      continue;
    }
    for (const auto& entry : to_strings(words(ours, ":"))) {
      if (!has(words(theirs, ":"), entry)) actions.push_back({Action::Kind::drop, {name, entry}});
    }
    auto entries = to_strings(words(theirs, ":"));
    std::ranges::reverse(entries);
    for (const auto& entry : entries) {
      if (entry.starts_with('/') && !has(words(ours, ":"), entry))
        actions.push_back({Action::Kind::prepend, {name, entry}});
    }
  }
  return actions;
}

// Whether the context, after these steps, loses the finding and gains no error.
bool is_cured_by(Invocation& invocation, Subject subject, const std::vector<Action>& actions,
                 const Finding& finding, const Diagnosis& diagnosis) {
  auto& environment = subject.environment;
  for (const auto& action : actions)
    environment.assign(action.arguments[0],
                       value_after(action, environment.get(action.arguments[0])));
  const auto machine = survey_subject(invocation, std::move(subject));
  return machine &&
         !any(diagnose(*machine, diagnosis.goal, invocation.catalog), [&](const Finding& left) {
           return left.id == finding.id ||
                  (left.severity == Severity::error &&
                   !any(diagnosis.findings, [&](const Finding& old) { return old.id == left.id; }));
         });
}

// The fewest of `actions` that cure it; none when all of them do not.
std::vector<Action> curing_steps(Invocation& invocation, const Subject& subject,
                                 std::vector<Action> actions, const Finding& finding,
                                 const Diagnosis& diagnosis) {
  if (actions.empty() || !is_cured_by(invocation, subject, actions, finding, diagnosis)) return {};
  for (const auto& action : std::vector(actions)) {
    auto fewer = actions;
    std::erase(fewer, action);
    if (!fewer.empty() && is_cured_by(invocation, subject, fewer, finding, diagnosis))
      actions = fewer;
  }
  return actions;
}

Fix fix_from(const std::vector<Action>& actions, const Machine& context) {
  Fix fix{"set it up as this shell is"};
  std::map<std::string, std::string> values;
  for (const auto& action : actions) {
    const auto& name = action.arguments[0];
    const auto value =
        value_after(action, values.emplace(name, context.value_of(name)).first->second);
    values[name] = value.value_or("");
    fix.commands.emplace_back((value ? export_step(name, *value) : unset_step(name)).text,
                              std::vector{action});
  }
  return fix;
}

// The commonest reason why a notebook fails where the terminal works.
void note_missing_frameworks(const Machine& shell, Diagnosis& diagnosis) {
  const auto& kernel = diagnosis.machine;
  const auto* lacking = first_where(shell.packages, [&](const Package& package) {
    return package.uses_cuda() && !package.framework.empty() &&
           kernel.framework(package.framework) == nullptr;
  });
  if (kernel.context.kind != "kernel" || lacking == nullptr || !shell.python || !kernel.python)
    return;
  diagnosis.findings.push_back(
      {"requirement-unmet",
       Severity::warning,
       "this shell's Python has " + package_text(*lacking) + ", and the kernel's has none",
       {"the kernel starts " + kernel.python->path},
       {"make this shell's Python a kernel, and choose that in Jupyter",
        {shell_word(shell.python->path) + " -m ipykernel install --user --name " +
         shell_word(file_name(shell.python->prefix))}}});
  std::ranges::stable_sort(diagnosis.findings, {}, &Finding::severity);
}

void point_at_context(Finding& finding, const Context& context, const Goal& goal) {
  const auto sets_variable = [](const Step& step) {
    return any(step.actions, &Action::is_variable);
  };
  if (!any(finding.fix.commands, sets_variable)) return;
  finding.fix.summary +=
      context.kind == "process"
          ? "; set this where the process is started"
          : fmt::format("; `cudamedic fix --{} {}{}` writes this into {}", context.kind,
                        shell_word(context.name),
                        goal.name.empty() ? "" : " --for " + shell_word(goal.name), context.file);
}

}  // namespace

const Stack* stack_to_enter(const Machine& machine, const Goal& goal) {
  const auto* stack = machine.context.is_shell() ? required_stack(machine, goal) : nullptr;
  const auto* home = machine.variable("CUDA_HOME");
  const auto leads_there = [&](const auto& entry) {
    return entry.second == machine.store.folder_of(*stack);
  };
  return stack == nullptr || (home != nullptr && any(home->real_paths, leads_there)) ? nullptr
                                                                                     : stack;
}

Result<Machine> survey_in_stack(Invocation& invocation, const Machine& machine, const Goal& goal,
                                const std::string& stack) {
  return invocation.enter(
      plan_environment(machine, goal, invocation.catalog, {.stack = stack, .may_only_run = true})
          .value_or(EnvironmentPlan()));
}

void weigh_against_shell(Invocation& invocation, Diagnosis& diagnosis) {
  if (!invocation.options.names_context()) return;
  const auto subject = named_subject(invocation);
  const auto shell = survey_subject(invocation, shell_subject(invocation));
  if (!subject || !shell) return;
  diagnosis.from_shell =
      compare_stacks(examine(*shell, diagnosis.goal, invocation.catalog),
                     examine(diagnosis.machine, diagnosis.goal, invocation.catalog))
          .differences;
  const auto steps = steps_towards(*shell, diagnosis.machine, diagnosis.from_shell);
  for (auto& finding : diagnosis.findings) {
    if (finding.severity == Severity::note) continue;
    const auto cure = subject->viewpoint.has_own_root
                          ? std::vector<Action>()
                          : curing_steps(invocation, *subject, steps, finding, diagnosis);
    if (!cure.empty()) finding.fix = fix_from(cure, diagnosis.machine);
    point_at_context(finding, diagnosis.machine.context, diagnosis.goal);
  }
  note_missing_frameworks(*shell, diagnosis);
}

Result<Diagnosis> diagnose_subject(Invocation& invocation, const SurveyOptions& questions) {
  auto machine = invocation.survey(questions);
  auto goal =
      machine.and_then([&](const Machine& found) { return invocation.goal(found.platform); });
  if (!goal) return fail(goal.error());
  Diagnosis diagnosis{std::move(*machine), std::move(*goal)};
  diagnosis.findings = diagnose(diagnosis.machine, diagnosis.goal, invocation.catalog);
  weigh_against_shell(invocation, diagnosis);
  const auto* stack = stack_to_enter(diagnosis.machine, diagnosis.goal);
  return (stack == nullptr ? Result<void>() : judge_by_stack(invocation, diagnosis, *stack))
      .map([&] { return std::move(diagnosis); });
}

}  // namespace cudamedic
