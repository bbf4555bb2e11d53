#include "records/snapshot.hpp"

#include <fmt/format.h>

#include "catalog/goals.hpp"
#include "cli/commands.hpp"
#include "cli/diagnosis.hpp"
#include "os/descriptor.hpp"
#include "records/privacy.hpp"

namespace cudamedic {
namespace {

Result<Snapshot> take_snapshot(Invocation& invocation) {
  if (invocation.snapshot) return *invocation.snapshot;
  const auto machine = invocation.survey({.is_for_snapshot = true});
  if (!machine) return fail(machine.error());
  Snapshot snapshot{*machine};
  std::vector<Goal> goals = {Goal()};
  for (const auto& entry : invocation.catalog.goals().goals)
    goals.push_back(*named_goal(invocation.catalog, entry.goal.name, machine->platform));
  const auto shell = invocation.environment;
  for (const auto& goal : goals) {
    const auto* stack = stack_to_enter(*machine, goal);
    if (stack == nullptr) continue;
    if (auto inside = survey_in_stack(invocation, *machine, goal, stack->name))
      snapshot.under_stack[goal.name] = std::move(*inside);
    invocation.environment = shell;
  }
  return snapshot;
}

}  // namespace

Result<Exit> run_snapshot(Invocation& invocation) {
  const auto& options = invocation.options;
  if (options.prints_schema)
    return invocation.deliver(options.output_file, snapshot_schema()).map([] {
      return Exit::done;
    });
  auto snapshot = take_snapshot(invocation);
  if (!snapshot) return fail(snapshot.error());
  const auto anonymizer =
      options.anonymizes ? std::optional<Anonymizer>(snapshot->machine) : std::nullopt;
  const auto clean = [&](Machine& machine) {
    hide_credentials(machine);
    if (anonymizer) anonymizer->apply(machine);
  };
  clean(snapshot->machine);
  for (auto& [goal, machine] : snapshot->under_stack) clean(machine);
  // On one line, by which `fleet` tells it from a node's complaints.
  const auto details = personal_details(snapshot->machine);
  write_all(
      STDERR_FILENO,
      fmt::format(
          "{}{}the names of its folders{}\n", kSnapshotNotice,
          anonymizer || details.empty() ? "" : join(details, ", ") + ", and ",
          anonymizer || details.empty() ? "" : "; --anonymize replaces all but those folders"));
  return invocation.deliver(options.output_file, snapshot_json(*snapshot)).map([] {
    return Exit::done;
  });
}

}  // namespace cudamedic
