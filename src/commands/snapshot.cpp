#include "records/snapshot.hpp"

#include "catalog/compatibility.hpp"
#include "commands/commands.hpp"
#include "commands/diagnosis.hpp"
#include "records/privacy.hpp"

namespace cudamedic::commands {
namespace {

Result<Snapshot> take_snapshot(Surveyor& surveyor) {
  if (surveyor.snapshot()) return *surveyor.snapshot();
  const auto machine = TRY(surveyor.survey({.is_for_snapshot = true}));
  Snapshot snapshot{machine};
  std::vector<Goal> goals = {Goal()};
  for (const auto& entry : surveyor.catalog().goals().goals)
    goals.push_back(*named_goal(surveyor.catalog(), entry.goal.name, machine.platform));
  for (const auto& goal : goals) {
    const auto* stack = stack_to_enter(machine, goal);
    if (stack == nullptr) continue;
    if (auto inside =
            surveyor.survey_with(stack_environment(surveyor.host(), machine, goal, stack->name)))
      snapshot.under_stack[goal.name] = std::move(*inside);
  }
  return snapshot;
}

}  // namespace

Result<Exit> run_snapshot(const SnapshotOptions& options, const Host& host, Reporter& reporter) {
  auto surveyor = TRY(Surveyor::open(options.machine, host));
  if (options.prints_schema)
    return reporter.document(records::snapshot_schema()).map([] { return Exit::done; });
  auto snapshot = TRY(take_snapshot(surveyor));
  const auto anonymizer =
      options.anonymizes ? std::optional<records::Anonymizer>(snapshot.machine) : std::nullopt;
  const auto clean = [&](Machine& machine) {
    records::hide_credentials(machine);
    if (anonymizer) anonymizer->apply(machine);
  };
  clean(snapshot.machine);
  for (auto& [goal, machine] : snapshot.under_stack) clean(machine);
  return reporter.snapshot(snapshot, options.anonymizes).map([] { return Exit::done; });
}

}  // namespace cudamedic::commands
