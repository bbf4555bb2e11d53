#include "repair/repair_plan.hpp"

#include <fmt/format.h>

#include "os/identity.hpp"
#include "packaging/installer_lines.hpp"
#include "repair/context_variables.hpp"
#include "repair/startup_block.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::repair {
namespace {

constexpr const char* kDefaultLink = "/usr/local/cuda";

using Actions = std::vector<Action>;

// What a bare `fix` takes on. The rest may be the user's own choice.
bool is_plainly_broken(const Finding& finding, const FindingTraits& traits) {
  using Repair = FindingTraits::Repair;
  if (traits.repair == Repair::when_named) return false;
  if (any(finding.remedy.actions(), &Action::is_delegated))
    return finding.severity == Severity::error && traits.runs_installer;
  return finding.severity <=
         (traits.repair == Repair::warnings ? Severity::warning : Severity::error);
}

class RepairPlanner {
 public:
  RepairPlanner(const Machine& machine, const os::Environment& environment, os::Reader& reader,
                const os::Writer& writer)
      : machine_(&machine),
        environment_(&environment),
        reader_(&reader),
        writer_(&writer),
        changes_(reader, writer) {}

  // Takes all of `actions` or none. An error of the kind `denied` means that root could.
  Result<void> take(const Actions& actions, const ShellLines& steps = {}) {
    auto trial = changes_;
    auto plan = plan_;
    for (const auto& action : actions) {
      TRY(add(action, trial, plan));
    }
    auto variables = actions;
    std::erase_if(variables, [](const Action& action) { return !action.is_variable(); });
    const auto files = TRY(persist(variables, trial, plan));
    if (!trial.is_permitted())
      return fail({.kind = Error::Kind::denied,
                   .message = "permission denied",
                   .path = files.empty() ? "" : files.front()});
    for (const auto& step : steps) {
      if (!step.actions.empty() && step.actions[0].is_delegated()) add_once(plan.delegated, step);
      // A link takes a file's place here only after that file is set aside.
      const bool is_link = !step.actions.empty() && step.actions[0].kind == Action::Kind::link &&
                           step.actions[0].arguments[1].starts_with("lib");
      if (!step.side_effect.empty() && !is_link) add_once(plan.side_effects, step.side_effect);
    }
    changes_ = std::move(trial);
    plan_ = std::move(plan);
    return {};
  }

  // Points /usr/local/cuda at the toolkit that the finding's own fix names.
  [[nodiscard]] Actions relinking(const Actions& actions) const {
    const auto* build = machine_->build(BuildSystem::torch_extension);
    const auto* home = first_where(actions, [](const Action& action) {
      return action.kind == Action::Kind::set && action.arguments[0] == "CUDA_HOME";
    });
    const bool goes_through_link =
        build != nullptr &&
        (build->home.path.empty() || normal_path(build->home.path) == kDefaultLink);
    if (home == nullptr || machine_->default_link_target.empty() ||
        !(goes_through_link || machine_->is_default_link_dangling))
      return {};
    const auto* toolkit = machine_->toolkit(home->arguments[1]);
    if (toolkit == nullptr || toolkit->layout != "nvidia" ||
        reader_->real_path(kDefaultLink) == toolkit->path)
      return {};
    if (machine_->default_link_target.starts_with("/etc/alternatives/"))
      return {{Action::Kind::alternative, {toolkit->path}}};
    return {{Action::Kind::link,
             {kDefaultLink, parent_path(toolkit->path) == "/usr/local" ? file_name(toolkit->path)
                                                                       : toolkit->path}},
            {Action::Kind::refresh}};
  }

  void take_finding(const Finding& finding, bool is_named) {
    auto actions = finding.remedy.actions();
    if (actions.empty()) return;
    // The link serves every user, so a bare `fix` changes it only when it leads nowhere.
    const auto link = relinking(actions);
    auto taken =
        link.empty() || !(is_named || machine_->is_default_link_dangling) ? fail("") : take(link);
    if (taken && machine_->first_nvcc.empty() &&
        !contains(machine_->value_of("PATH"), "/usr/local/cuda/bin"))
      std::ignore = take({{Action::Kind::prepend, {"PATH", "/usr/local/cuda/bin"}}});
    if (!taken) taken = take(actions, finding.remedy.commands);
    if (!taken && !link.empty()) taken = take(actions = link);
    const bool is_for_root = !taken && taken.error().kind == Error::Kind::denied &&
                             std::ranges::none_of(actions, [](const Action& action) {
                               return action.is_variable() || action.changes_packages();
                             });
    if (taken) {
      add_once(plan_.ids, finding.id);
    } else if (is_for_root) {
      for (const auto& action : actions) add_once(plan_.privileged, action);
    } else {
      const auto& error = taken.error();
      plan_.is_barred = plan_.is_barred || error.kind == Error::Kind::denied;
      add_once(plan_.notes,
               fmt::format("{} is left to you: {}{}", finding.id,
                           error.path.empty() ? "" : error.path + ": ", error.message));
    }
  }

  RepairPlan finish() && {
    plan_.changes = changes_.changes();
    plan_.refreshes_cache = changes_.refreshes_cache();
    return std::move(plan_);
  }

 private:
  // Returns the files that take the variables.
  Result<Strings> persist(const Actions& variables, ChangeSet& changes, RepairPlan& plan) {
    if (machine_->context.is_shell()) {
      return persist_variables(variables, *machine_, *environment_, *reader_, changes)
          .map([&](const PersistedVariables& persisted) {
            for (const auto& note : persisted.notes) add_once(plan.notes, note);
            if (persisted.reaches_shell) append(plan.variables, variables);
            return persisted.files;
          });
    }
    append(plan.variables, variables);
    return persist_in_context(variables, *machine_, *reader_, changes)
        .map([&](const Strings& notes) {
          for (const auto& note : notes) add_once(plan.notes, note);
          return notes.empty() ? Strings() : Strings{machine_->context.file};
        });
  }

  Result<void> add(const Action& action, ChangeSet& changes, RepairPlan& plan) {
    if (action.is_variable()) return {};
    if (action.is_delegated()) return add_delegated(action, plan);
    // The host's ldconfig would leave such a root an empty cache.
    if (action.kind == Action::Kind::refresh &&
        machine_->platform.architecture != os::processor_architecture()) {
      add_once(plan.notes,
               "this root is for another processor: run its own ldconfig to refresh its cache");
      return {};
    }
    return changes.add(action);
  }

  Result<void> add_delegated(const Action& action, RepairPlan& plan) {
    const bool is_alternative = action.kind == Action::Kind::alternative;
    const auto command = "update-alternatives --set cuda " + shell_word(action.arguments[0]);
    if (!reader_->is_live())
      return fail(is_alternative ? "run inside the root: " + command
                                 : "under --root, no installer is run");
    if (is_alternative && !has(lines(reader_->text("/var/lib/dpkg/alternatives/cuda") +
                                     reader_->text("/var/lib/alternatives/cuda")),
                               action.arguments[0]))
      return fail("update-alternatives does not know " + action.arguments[0]);
    if (const auto reason =
            is_alternative ? "" : packaging::reason_not_to_install(*machine_, action);
        !reason.empty())
      return fail(reason);
    const auto folder =
        reader_->real_path(is_alternative ? "/etc/alternatives" : machine_->python->prefix);
    if (!writer_->may_write_in(folder))
      return fail({.kind = Error::Kind::denied, .message = "permission denied", .path = folder});
    if (is_alternative) add_once(plan.delegated, {command, {action}});
    return {};
  }

  const Machine* machine_;
  const os::Environment* environment_;
  os::Reader* reader_;
  const os::Writer* writer_;
  ChangeSet changes_;
  RepairPlan plan_;
};

}  // namespace

RepairPlan plan_repairs(const Machine& machine, const std::vector<Finding>& findings,
                        const Strings& ids, const Catalog& catalog,
                        const os::Environment& environment, os::Reader& reader,
                        const os::Writer& writer) {
  RepairPlanner planner(machine, environment, reader, writer);
  for (const auto& finding : findings) {
    if (ids.empty() ? is_plainly_broken(finding, catalog.traits(finding.id)) : has(ids, finding.id))
      planner.take_finding(finding, !ids.empty());
  }
  return std::move(planner).finish();
}

Result<RepairPlan> plan_actions(const Actions& actions, const Machine& machine,
                                const os::Environment& environment, os::Reader& reader,
                                const os::Writer& writer) {
  RepairPlanner planner(machine, environment, reader, writer);
  return planner.take(actions).map([&] { return std::move(planner).finish(); });
}

}  // namespace cudamedic::repair
