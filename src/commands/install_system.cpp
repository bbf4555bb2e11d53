// `install --system`.

#include "commands/install.hpp"
#include "os/command.hpp"
#include "packaging/plan_commands.hpp"
#include "repair/installers.hpp"
#include "resolve/driver_choice.hpp"
#include "util/escape.hpp"

namespace cudamedic::commands {
namespace {

// The packages that the commands name and that are not installed yet.
Strings new_packages(const SystemPlan& plan, const os::Environment& environment, bool uses_apt) {
  Strings names = plan.packages;
  std::erase_if(names, [&](const std::string& name) {
    const auto answer = os::run_captured(
        uses_apt ? Strings{"dpkg-query", "--show", "--showformat=${db:Status-Status}", name}
                 : Strings{"rpm", "--query", name},
        environment);
    return !answer ||
           (answer->status == 0 && (!uses_apt || answer->output.starts_with("installed")));
  });
  return names;
}

// Removes only those that are installed, since an install may have stopped half way. A trial with
// dpkg or rpm comes first: it fails if another package now depends on them, whereas apt and dnf
// would remove that package too.
std::string removing_line(const Strings& names, const Platform& platform) {
  const bool uses_apt = platform.family == "debian";
  return fmt::format(
      "set -- $({0} {1} 2> /dev/null | grep -v ' '); "
      R"([ $# -eq 0 ] || {{ {2}{3} "$@" > /dev/null && {2}{4} "$@"; }})",
      uses_apt ? "dpkg-query --show --showformat='${Package}\\n'"
               : "rpm --query --queryformat '%{NAME}\\n'",
      shell_words(names), platform.is_superuser ? "" : "sudo ",
      uses_apt ? "dpkg --dry-run --purge" : "rpm --erase --test",
      uses_apt ? "apt-get purge --yes" : "dnf remove --assumeyes");
}

Result<void> check_toolkit_stays(const Strings& removals, const Machine& machine) {
  const auto* name = first_where(removals, [&](const std::string& item) {
    return resolve::is_toolkit_package(machine, item);
  });
  if (name == nullptr) return {};
  return fail(Error::Kind::refused,
              "the new driver would remove the toolkit's {}, so it is not installed; "
              "take a driver from the same source as that toolkit",
              *name);
}

// Replaces the survey's list of removals with the package manager's, if it can simulate the
// install.
Result<void> list_removals(SystemPlan& plan, const Machine& machine,
                           const os::Environment& environment) {
  Strings simulated;
  bool is_complete = true;
  for (const auto& command : plan.commands) {
    if (command.packages.empty()) continue;
    const auto names =
        repair::simulate_removals(command.packages, machine.platform, environment, false);
    is_complete = is_complete && names;
    for (const auto& name : names.value_or(Strings())) add_once(simulated, name);
  }
  if (is_complete) plan.removals.clear();
  for (const auto& name : simulated) add_once(plan.removals, name);
  if (!is_complete)
    plan.notes.emplace_back(
        "the package manager cannot simulate this yet; if it would remove a package that is not "
        "listed here, cudamedic stops before that");
  return check_toolkit_stays(plan.removals, machine);
}

// The line to run for one command. It removes only what the user has seen listed.
Result<std::string> agreed_line(SystemPlan& plan, std::size_t index, const Machine& machine,
                                const os::Environment& environment, Consent consent,
                                Reporter& reporter) {
  const auto simulate = [&](const SystemCommand& command) {
    return command.packages.empty()
               ? Strings()
               : repair::simulate_removals(command.packages, machine.platform, environment, true);
  };
  const auto& command = plan.commands[index];
  auto removals = TRY(simulate(command));
  if (removals.empty()) return command.line;
  // Do not remove the old driver until all of the new one is known to be installable.
  for (const auto& later : std::span(plan.commands).subspan(index + 1)) {
    const auto more = TRY(simulate(later));
    for (const auto& name : more) add_once(removals, name);
  }
  TRY(check_toolkit_stays(removals, machine));
  std::erase_if(removals, [&](const std::string& name) { return has(plan.removals, name); });
  if (removals.empty()) return command.removing_line;
  const auto unlisted = "the driver would also remove " + join_as_prose(removals);
  if (consent.is_given) return fail(Error::Kind::unavailable, unlisted + ", which was not listed");
  reporter.headline(Level::error, "Before continuing:", unlisted + ".");
  if (!consent.ask(reporter).value_or(false))
    return fail(Error::Kind::unavailable, "no package was removed");
  append(plan.removals, removals);
  return command.removing_line;
}

}  // namespace

Result<InstallResult> install_into_system(const InstallInput& input, const std::string& base,
                                          Surveyor& surveyor, ChangeRunner& changes,
                                          Reporter& reporter) {
  const auto& [environment, catalog] = surveyor.host();
  const auto& options = input.options;
  const auto& machine = input.machine;
  InstallResult result{.plan = packaging::plan_stack(input.request.stack, machine, catalog)};
  reporter.stack_proposed(result.plan, planning_flags(options));
  result.exit = exit_for(!is_acceptable(result.plan, options.is_strict, reporter));
  if (result.exit != Exit::done) return result;
  auto plan =
      TRY(packaging::plan_system_install(result.plan, input.request.stack, machine, catalog, base));
  if (plan.commands.empty()) {
    reporter.message("Nothing to install.");
    return result;
  }
  const bool is_live = surveyor.reader().is_live();
  if (is_live) TRY(list_removals(plan, machine, environment));
  reporter.system_install_proposed(plan);
  result.installation = {.commands = plan.lines(), .removals = plan.removals};
  append(result.installation.commands, plan.afterwards);
  if (!is_live) {
    reporter.message("Nothing is run under --root.");
    return result;
  }
  reporter.message(
      "The package manager shows the sizes. Going ahead accepts NVIDIA's licences, at " +
      catalog.planned_component("cuda")->licence);
  if (!TRY(options.consent.ask(reporter))) return result;

  JournalEntry entry{.title = "system packages: " + join(plan.packages, " "),
                     .undo_commands = plan.undo_commands};
  if (const auto names = new_packages(plan, environment, machine.platform.family == "debian");
      !names.empty())
    entry.undo_commands.insert(entry.undo_commands.begin(), removing_line(names, machine.platform));
  auto done = changes.commit(entry);
  for (std::size_t index = 0; done && index < plan.commands.size(); ++index)
    done = agreed_line(plan, index, machine, environment, options.consent, reporter)
               .and_then(os::run_shell_line);
  TRY(done.map_error(
      with_suffix("; run it again to continue, or `cudamedic undo` to take back what was done")));
  result.installation.removals = plan.removals;
  result.installation.is_applied = true;
  reporter.headline(Level::success, "Installed.",
                    plan.afterwards.empty() ? "`cudamedic doctor --for build` checks the result."
                                            : "Run these yourself to finish:");
  for (const auto& command : plan.afterwards) reporter.suggest_command(command);
  return result;
}

}  // namespace cudamedic::commands
