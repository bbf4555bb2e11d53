// `install --system`.

#include <fmt/format.h>

#include <span>

#include "cli/install.hpp"
#include "diagnose/driver_packages.hpp"
#include "os/command.hpp"
#include "output/stack_text.hpp"
#include "repair/package_removals.hpp"
#include "resolve/stack_plan.hpp"
#include "resolve/system_install.hpp"
#include "util/escape.hpp"

namespace cudamedic {
namespace {

// The packages that the commands name and that are not installed yet.
Strings new_packages(const SystemPlan& plan, const Invocation& invocation, bool uses_apt) {
  Strings names = plan.packages;
  std::erase_if(names, [&](const std::string& name) {
    const auto answer = run_captured(
        uses_apt ? Strings{"dpkg-query", "--show", "--showformat=${db:Status-Status}", name}
                 : Strings{"rpm", "--query", name},
        invocation.environment);
    return !answer ||
           (answer->status == 0 && (!uses_apt || answer->output.starts_with("installed")));
  });
  return names;
}

// An install that stopped half way has not all of them, and removing an unknown name fails. dpkg
// and rpm refuse first if another package has come to depend on them, which apt and dnf would
// remove.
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
  const auto* name = first_where(
      removals, [&](const std::string& item) { return is_toolkit_package(machine, item); });
  if (name == nullptr) return {};
  return fail(Error::Kind::refused,
              fmt::format("the new driver would remove the toolkit's {}, so it is not installed; "
                          "take a driver from the same source as that toolkit",
                          *name));
}

// The package manager's own list takes the place of the survey's, where it can already give one.
Result<void> list_removals(SystemPlan& plan, const InstallRun& install) {
  Strings simulated;
  bool is_complete = true;
  for (const auto& command : plan.commands) {
    if (command.packages.empty()) continue;
    const auto names = simulate_removals(command.packages, install.machine.platform,
                                         install.invocation->environment, false);
    is_complete = is_complete && names;
    for (const auto& name : names.value_or(Strings())) add_once(simulated, name);
  }
  if (is_complete) plan.removals.clear();
  for (const auto& name : simulated) add_once(plan.removals, name);
  if (!is_complete)
    plan.notes.emplace_back(
        "the package manager cannot simulate this yet; if it would remove a package that is not "
        "listed here, cudamedic stops before that");
  return check_toolkit_stays(plan.removals, install.machine);
}

// The line to run for one command. It removes only what the user has seen listed.
Result<std::string> agreed_line(SystemPlan& plan, std::size_t index, InstallRun& install) {
  auto& invocation = *install.invocation;
  const auto simulate = [&](const SystemCommand& command) {
    return command.packages.empty() ? Strings()
                                    : simulate_removals(command.packages, install.machine.platform,
                                                        invocation.environment, true);
  };
  const auto& command = plan.commands[index];
  auto removals = simulate(command);
  if (!removals || removals->empty()) return removals.map([&](auto&) { return command.line; });
  // The old driver must not go before the whole new one is known to install.
  for (const auto& later : std::span(plan.commands).subspan(index + 1)) {
    const auto more = simulate(later);
    if (!more) return fail(more.error());
    for (const auto& name : *more) add_once(*removals, name);
  }
  if (auto stays = check_toolkit_stays(*removals, install.machine); !stays)
    return fail(stays.error());
  std::erase_if(*removals, [&](const std::string& name) { return has(plan.removals, name); });
  if (removals->empty()) return command.removing_line;
  const auto unlisted = "the driver would also remove " + join_as_prose(*removals);
  if (invocation.options.yes)
    return fail(Error::Kind::unavailable, unlisted + ", which was not listed");
  invocation.display().paragraph("Before going on: ", unlisted + ".", 2, Tone::bad);
  if (!invocation.consent().value_or(false))
    return fail(Error::Kind::unavailable, "no package was removed");
  append(plan.removals, *removals);
  return command.removing_line;
}

}  // namespace

Result<Exit> install_into_system(InstallRun& install) {
  auto& invocation = *install.invocation;
  const auto& machine = install.machine;
  install.plan = plan_stack(install.order.request, machine, invocation.catalog);
  render_stack_plan(invocation.display(), install.plan, invocation.catalog,
                    planning_flags(invocation.options));
  if (!is_acceptable(install.plan, invocation)) return Exit::found_error;
  auto plan = plan_system_install(install.plan, install.order.request, machine, invocation.catalog,
                                  install.supplier.base);
  if (!plan) return fail(plan.error());
  if (plan->commands.empty()) {
    invocation.display().paragraph("", "Nothing to install.", 0);
    return Exit::done;
  }
  if (invocation.reader.is_live()) {
    if (const auto listed = list_removals(*plan, install); !listed) return fail(listed.error());
  }
  render_system_plan(invocation.display(), *plan);
  install.installation.removals = plan->removals;
  install.installation.commands = plan->lines();
  append(install.installation.commands, plan->afterwards);
  if (!invocation.reader.is_live()) {
    invocation.display().paragraph("", "Nothing is run under --root.", 0);
    return Exit::done;
  }
  invocation.display().paragraph(
      "",
      "The package manager shows the sizes. Going ahead accepts NVIDIA's licences, at " +
          invocation.catalog.sources().component("cuda")->licence,
      0);
  const auto agreed = invocation.consent();
  if (!agreed || !*agreed) return agreed.map([](bool) { return Exit::done; });

  JournalEntry entry{.title = "system packages: " + join(plan->packages, " "),
                     .undo_commands = plan->undo_commands};
  if (const auto names = new_packages(*plan, invocation, machine.platform.family == "debian");
      !names.empty())
    entry.undo_commands.insert(entry.undo_commands.begin(), removing_line(names, machine.platform));
  auto result = install.run->commit(entry);
  for (std::size_t index = 0; result && index < plan->commands.size(); ++index)
    result = agreed_line(*plan, index, install).and_then(run_shell_line);
  install.installation.removals = plan->removals;
  if (!result) {
    result.error().message +=
        "; run it again to go on, or `cudamedic undo` to take back what was done";
    return fail(result.error());
  }
  install.installation.is_applied = true;
  invocation.display().paragraph("Installed. ",
                                 plan->afterwards.empty()
                                     ? "`cudamedic doctor --for build` checks the result."
                                     : "What is left to you:",
                                 0, Tone::good);
  for (const auto& command : plan->afterwards) invocation.display().command(command, 2);
  return Exit::done;
}

}  // namespace cudamedic
