#include "repair/repair_plan.hpp"

#include "os/identity.hpp"
#include "packaging/python_packages.hpp"
#include "repair/persisted_variables.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"

namespace cudamedic::repair {
namespace {

constexpr const char* kDefaultLink = "/usr/local/cuda";

using Actions = std::vector<Action>;

// Whether `fix` repairs this without being given its id. The rest may be the user's own choice.
bool is_repaired_by_default(const Finding& finding, const FindingTraits& traits) {
  using Repair = FindingTraits::Repair;
  if (traits.repair == Repair::when_named) return false;
  if (any(finding.remedy.actions(), &Action::is_delegated))
    return finding.severity == Severity::error && traits.runs_installer;
  return finding.severity <=
         (traits.repair == Repair::warnings ? Severity::warning : Severity::error);
}

auto denied(const std::string& path) {
  return fail({Error::Kind::denied, "permission denied", path});
}

struct RepairPlanner {
  const Machine& machine;
  const os::Environment& environment;
  os::Reader& reader;
  const os::Writer& writer;
  ChangeSet accepted_changes{reader, writer};
  RepairPlan accepted_plan;

  // Accepts all of `actions` or none. A `denied` error means that root could do them.
  Result<void> take(const Actions& actions, const ShellLines& commands = {}) {
    auto trial = accepted_changes;
    auto plan = accepted_plan;
    Actions variables;
    for (const auto& action : actions) {
      TRY(add(action, trial, plan));
      if (action.is_variable()) variables.push_back(action);
    }
    const auto persisted = TRY(persist(variables, trial));
    for (const auto& note : persisted.notes) add_once(plan.notes, note);
    if (persisted.reaches_shell) append(plan.variables, variables);
    if (!trial.is_permitted()) return denied(persisted.files.empty() ? "" : persisted.files[0]);
    for (const auto& command : commands) {
      if (!command.actions.empty() && command.actions[0].is_delegated())
        add_once(plan.delegated, command);
      // `fix` sets a library aside before linking over it, so ln's side effect does not apply.
      const bool is_link = !command.actions.empty() &&
                           command.actions[0].kind == Action::Kind::link &&
                           command.actions[0].arguments[1].starts_with("lib");
      if (!command.side_effect.empty() && !is_link)
        add_once(plan.side_effects, command.side_effect);
    }
    accepted_changes = std::move(trial);
    accepted_plan = std::move(plan);
    return {};
  }

  // Points /usr/local/cuda at the toolkit that the finding's remedy names.
  [[nodiscard]] Actions relinking(const Actions& actions) const {
    const auto* build = machine.build(BuildSystem::torch_extension);
    const auto* home = first_where(actions, [](const Action& action) {
      return action.kind == Action::Kind::set && action.arguments[0] == "CUDA_HOME";
    });
    const bool goes_through_link =
        build != nullptr &&
        (build->home.path.empty() || normal_path(build->home.path) == kDefaultLink);
    if (home == nullptr || machine.default_link_target.empty() ||
        !(goes_through_link || machine.is_default_link_dangling))
      return {};
    const auto* toolkit = machine.toolkit(home->arguments[1]);
    if (toolkit == nullptr || toolkit->layout != "nvidia" ||
        reader.real_path(kDefaultLink) == toolkit->path)
      return {};
    if (machine.default_link_target.starts_with("/etc/alternatives/"))
      return {{Action::Kind::alternative, {toolkit->path}}};
    return {{Action::Kind::link,
             {kDefaultLink, parent_path(toolkit->path) == "/usr/local" ? file_name(toolkit->path)
                                                                       : toolkit->path}},
            {Action::Kind::refresh}};
  }

  void take_finding(const Finding& finding, bool is_named) {
    auto actions = finding.remedy.actions();
    if (actions.empty() && is_named)
      add_once(accepted_plan.notes,
               finding.id + " is left to you: `fix` does not run the commands of its remedy");
    if (actions.empty()) return;
    // The link affects every user, so a bare `fix` changes it only when it is dangling.
    const auto link = relinking(actions);
    auto taken =
        link.empty() || !(is_named || machine.is_default_link_dangling) ? fail("") : take(link);
    if (taken && machine.first_nvcc.empty() &&
        !contains(machine.value_of("PATH"), "/usr/local/cuda/bin"))
      std::ignore = take({{Action::Kind::prepend, {"PATH", "/usr/local/cuda/bin"}}});
    if (!taken) taken = take(actions, finding.remedy.commands);
    if (!taken && !link.empty()) taken = take(actions = link);
    const bool is_for_root = !taken && taken.error().kind == Error::Kind::denied &&
                             !any(actions, &Action::is_variable) &&
                             !any(actions, &Action::changes_packages);
    if (taken) {
      add_once(accepted_plan.ids, finding.id);
    } else if (is_for_root) {
      for (const auto& action : actions) add_once(accepted_plan.privileged, action);
    } else {
      const auto& error = taken.error();
      accepted_plan.is_barred = accepted_plan.is_barred || error.kind == Error::Kind::denied;
      add_once(accepted_plan.notes,
               fmt::format("{} is left to you: {}{}", finding.id,
                           error.path.empty() ? "" : error.path + ": ", error.message));
    }
  }

  RepairPlan finish() && {
    accepted_plan.changes = accepted_changes.changes();
    accepted_plan.refreshes_cache = accepted_changes.refreshes_cache();
    return std::move(accepted_plan);
  }

  Result<PersistedVariables> persist(const Actions& variables, ChangeSet& changes) const {
    if (machine.context.is_shell())
      return persist_variables(variables, machine, environment, changes);
    const auto notes = TRY(persist_in_context(variables, machine, changes));
    return PersistedVariables{{notes.empty() ? "" : machine.context.file}, notes};
  }

  Result<void> add(const Action& action, ChangeSet& changes, RepairPlan& plan) const {
    if (action.is_variable()) return {};
    if (action.is_delegated()) return add_delegated(action, plan);
    // The host's ldconfig would leave such a root an empty cache.
    if (action.kind == Action::Kind::refresh &&
        machine.platform.architecture != os::processor_architecture()) {
      add_once(plan.notes,
               "this root is for another processor: run its own ldconfig to refresh its cache");
      return {};
    }
    return changes.add(action);
  }

  Result<void> add_delegated(const Action& action, RepairPlan& plan) const {
    const bool is_alternative = action.kind == Action::Kind::alternative;
    const auto command = "update-alternatives --set cuda " + shell_word(action.arguments[0]);
    if (!reader.is_live())
      return fail(is_alternative ? "run inside the root: " + command
                                 : "under --root, no installer is run");
    if (is_alternative && !has(lines(reader.text("/var/lib/dpkg/alternatives/cuda") +
                                     reader.text("/var/lib/alternatives/cuda")),
                               action.arguments[0]))
      return fail("update-alternatives does not know " + action.arguments[0]);
    const auto reason = is_alternative ? "" : packaging::reason_not_to_install(machine, action);
    if (!reason.empty()) return fail(reason);
    const auto folder =
        reader.real_path(is_alternative ? "/etc/alternatives" : machine.python->prefix);
    if (!writer.may_write_in(folder)) return denied(folder);
    if (is_alternative) add_once(plan.delegated, {command, {action}});
    return {};
  }
};

}  // namespace

RepairPlan plan_repairs(const Machine& machine, const std::vector<Finding>& findings,
                        const Strings& ids, const Catalog& catalog,
                        const os::Environment& environment, os::Reader& reader,
                        const os::Writer& writer) {
  RepairPlanner planner{machine, environment, reader, writer};
  for (const auto& finding : findings) {
    if (ids.empty() ? is_repaired_by_default(finding, catalog.traits(finding.id))
                    : has(ids, finding.id))
      planner.take_finding(finding, !ids.empty());
  }
  return std::move(planner).finish();
}

Result<RepairPlan> plan_actions(const Actions& actions, const Machine& machine,
                                const os::Environment& environment, os::Reader& reader,
                                const os::Writer& writer) {
  RepairPlanner planner{machine, environment, reader, writer};
  TRY(planner.take(actions));
  return std::move(planner).finish();
}

}  // namespace cudamedic::repair
