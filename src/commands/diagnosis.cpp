#include "commands/diagnosis.hpp"

#include "diagnose/diagnose.hpp"
#include "diagnose/report.hpp"
#include "environment/environment.hpp"
#include "fleet/stack_facts.hpp"
#include "packaging/shell_lines.hpp"
#include "porting/porter.hpp"
#include "resolve/stacks.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"

namespace cudamedic::commands {
namespace {

void foresee_ports(Surveyor& surveyor, Diagnosis& diagnosis) {
  auto& folder = diagnosis.goal.folder;
  if (!folder) return;
  folder->ports = porting::foresee_ports(surveyor.reader(), folder->path, diagnosis.machine,
                                         diagnosis.goal, surveyor.catalog());
}

Result<void> diagnose_again_in(Surveyor& surveyor, Diagnosis& diagnosis, const Stack& stack) {
  const auto& goal = diagnosis.goal;
  const auto flag = goal.name.empty() ? "" : " --for " + shell_word(goal.name);
  const Finding aside{"toolkit-not-on-path",
                      diagnose::about_toolkit(),
                      Severity::note,
                      "this is with the store's stack, which this shell does not use by itself",
                      {diagnosis.machine.store.folder_of(stack)},
                      {"put `cudamedic run --` before a command, or switch the shell",
                       {"eval \"$(cudamedic env" + flag + ")\""}}};
  const auto& snapshot = surveyor.snapshot();
  if (snapshot && !snapshot->under_stack.contains(goal.name)) return {};
  if (!snapshot)
    diagnosis.shell = stack_environment(surveyor.host(), diagnosis.machine, goal, stack.name);
  diagnosis.machine = TRY(snapshot ? surveyor.replay(snapshot->under_stack.at(goal.name))
                                   : surveyor.survey_with(diagnosis.shell));
  foresee_ports(surveyor, diagnosis);
  diagnosis.findings = diagnose::diagnose(diagnosis.machine, goal, surveyor.catalog());
  diagnosis.findings.push_back(aside);
  return {};
}

// The actions that lead from the context's variables to the shell's. A list changes entry by entry,
// so that the context keeps its own; PATH stays, since it may choose the interpreter.
std::vector<Action> actions_towards(const Machine& shell, const Machine& context,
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

// Whether the context, after these actions, loses the finding and gains no error.
bool is_cured_by(Surveyor& surveyor, probe::ProbeContext probed, const std::vector<Action>& actions,
                 const Finding& finding, const Diagnosis& diagnosis) {
  probed.environment = with_actions(probed.environment, actions);
  const auto machine = surveyor.survey_context(std::move(probed));
  if (!machine) return false;
  const auto findings = diagnose::diagnose(*machine, diagnosis.goal, surveyor.catalog());
  return !any(findings, [&](const Finding& left) {
    const bool is_new = !has_with(diagnosis.findings, &Finding::id, left.id);
    return left.id == finding.id || (left.severity == Severity::error && is_new);
  });
}

// The smallest subset of `actions` that resolves the finding; empty when even all of them do not.
std::vector<Action> curing_actions(Surveyor& surveyor, const probe::ProbeContext& probed,
                                   std::vector<Action> actions, const Finding& finding,
                                   const Diagnosis& diagnosis) {
  if (actions.empty() || !is_cured_by(surveyor, probed, actions, finding, diagnosis)) return {};
  for (const auto& action : std::vector(actions)) {
    auto fewer = actions;
    std::erase(fewer, action);
    if (!fewer.empty() && is_cured_by(surveyor, probed, fewer, finding, diagnosis)) actions = fewer;
  }
  return actions;
}

Remedy remedy_from(const std::vector<Action>& actions, const Machine& context) {
  Remedy remedy{"set it up as this shell is"};
  std::map<std::string, std::string> values;
  for (const auto& action : actions) {
    const auto& name = action.arguments[0];
    const auto value =
        value_after(action, values.emplace(name, context.value_of(name)).first->second);
    values[name] = value.value_or("");
    remedy.commands.emplace_back(
        (value ? packaging::export_line(name, *value) : packaging::unset_line(name)).text,
        std::vector{action});
  }
  return remedy;
}

// The most common reason why a notebook fails where the terminal works.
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
       diagnose::about(*lacking),
       Severity::warning,
       {"this shell's Python has {package}, and the kernel's has none", package_text(*lacking)},
       {{"the kernel starts {python}", kernel.python->path}},
       {"make this shell's Python a kernel, and choose that in Jupyter",
        {shell_word(shell.python->path) + " -m ipykernel install --user --name " +
         shell_word(file_name(shell.python->prefix))}}});
  std::ranges::stable_sort(diagnosis.findings, {}, &Finding::severity);
}

void point_at_context(Finding& finding, const resolve::Situation& c) {
  const auto sets_variable = [](const ShellLine& line) {
    return any(line.actions, &Action::is_variable);
  };
  if (!any(finding.remedy.commands, sets_variable)) return;
  finding.remedy.shortcut = diagnose::fix_command(finding, c);
  finding.remedy.summary += c.machine.context.kind == "process"
                                ? "; set this where the process is started"
                                : "; it belongs in " + c.machine.context.file;
}

void compare_with_shell(Surveyor& surveyor, Diagnosis& diagnosis) {
  auto& differences = diagnosis.from_shell.emplace();
  const auto probed = surveyor.named_context(diagnosis.shell);
  const auto shell = surveyor.survey_context(surveyor.shell_context(diagnosis.shell));
  if (!probed || !shell) return;
  differences =
      fleet::compare_stacks(fleet::examine(*shell, diagnosis.goal, surveyor.catalog()),
                            fleet::examine(diagnosis.machine, diagnosis.goal, surveyor.catalog()))
          .differences;
  const auto actions = actions_towards(*shell, diagnosis.machine, differences);
  for (auto& finding : diagnosis.findings) {
    if (finding.severity == Severity::note) continue;
    if (!probed->view.has_own_root) {
      const auto needed = curing_actions(surveyor, *probed, actions, finding, diagnosis);
      if (!needed.empty()) finding.remedy = remedy_from(needed, diagnosis.machine);
    }
    point_at_context(finding, {diagnosis.machine, diagnosis.goal, surveyor.catalog()});
  }
  note_missing_frameworks(*shell, diagnosis);
}

}  // namespace

const Stack* stack_to_enter(const Machine& machine, const Goal& goal) {
  const auto* stack = machine.context.is_shell() ? resolve::required_stack(machine, goal) : nullptr;
  const auto* home = machine.variable("CUDA_HOME");
  const auto leads_there = [&](const auto& entry) {
    return entry.second == machine.store.folder_of(*stack);
  };
  return stack == nullptr || (home != nullptr && any(home->real_paths, leads_there)) ? nullptr
                                                                                     : stack;
}

os::Environment stack_environment(const Host& host, const Machine& machine, const Goal& goal,
                                  const std::string& stack) {
  return with_plan(host.environment,
                   environment::plan_environment(machine, goal, host.catalog,
                                                 {.stack = stack, .may_only_run = true})
                       .value_or(EnvironmentPlan()));
}

Result<Diagnosis> diagnose_context(Surveyor& surveyor, const probe::SurveyOptions& questions) {
  auto machine = TRY(surveyor.survey(questions));
  auto goal = TRY(surveyor.goal(machine.platform));
  Diagnosis diagnosis{std::move(machine), std::move(goal), {}, surveyor.host().environment};
  foresee_ports(surveyor, diagnosis);
  diagnosis.findings = diagnose::diagnose(diagnosis.machine, diagnosis.goal, surveyor.catalog());
  if (surveyor.options().names_context()) compare_with_shell(surveyor, diagnosis);
  return diagnosis;
}

Result<Diagnosis> diagnose_in_stack(Surveyor& surveyor, const probe::SurveyOptions& questions) {
  auto diagnosis = TRY(diagnose_context(surveyor, questions));
  if (const auto* stack = stack_to_enter(diagnosis.machine, diagnosis.goal))
    TRY(diagnose_again_in(surveyor, diagnosis, *stack));
  return diagnosis;
}

}  // namespace cudamedic::commands
