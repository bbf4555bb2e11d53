
#include <deque>

#include "commands/commands.hpp"
#include "fleet/collect.hpp"
#include "fleet/stack_facts.hpp"
#include "os/identity.hpp"
#include "os/threads.hpp"
#include "records/snapshot.hpp"
#include "util/path.hpp"

namespace cudamedic::commands {
namespace {

class FleetGatherer {
 public:
  FleetGatherer(const FleetOptions& options, Surveyor& surveyor)
      : options_(options), surveyor_(surveyor) {}

  Result<Fleet> gather() && {
    const auto goal = TRY(surveyor_.goal({}));
    if (goal.folder) return fail("--for: a source folder cannot be checked against a snapshot");
    TRY(surveyor_.replay({}));
    auto reader = os::live_reader(os::current_folder());
    Strings paths;
    for (const auto& argument : options_.snapshots)
      append(paths,
             reader.is_folder(argument) ? reader.glob(argument, "*.json*") : Strings{argument});
    take_files(paths);
    return collect().map([&] { return std::move(grouper_).finish(); });
  }

 private:
  void take(const std::string& host, Snapshot snapshot) {
    const auto goal = surveyor_.goal(snapshot.machine.platform).value_or(Goal());
    const auto inside = snapshot.under_stack.find(goal.name);
    const auto machine = surveyor_.replay(
        std::move(inside == snapshot.under_stack.end() ? snapshot.machine : inside->second));
    if (machine) grouper_.add(host, fleet::examine(*machine, goal, surveyor_.catalog()));
  }

  // Parsing is most of the work, so a few files are read ahead on other threads.
  void take_files(const Strings& paths) {
    std::deque<std::future<Result<Snapshot>>> ahead;
    for (std::size_t at = 0; at < paths.size(); ++at) {
      while (ahead.size() < 4 && at + ahead.size() < paths.size())
        ahead.push_back(
            os::in_background([path = paths[at + ahead.size()]] { return load_snapshot(path); }));
      take_file(paths[at], ahead.front().get());
      ahead.pop_front();
    }
  }

  void take_file(const std::string& path, Result<Snapshot> snapshot) {
    if (!snapshot) return grouper_.skip(path, snapshot.error().message);
    const auto host = snapshot->machine.hostname.empty()
                          ? std::string(before(file_name(path), ".json"))
                          : snapshot->machine.hostname;
    take(host, std::move(*snapshot));
  }

  void take_answer(const fleet::NodeAnswer& answer) {
    if (answer.snapshot.empty())
      return grouper_.skip(answer.host,
                           answer.remark.empty() ? "it gave no snapshot" : answer.remark);
    auto snapshot = records::read_snapshot(answer.snapshot);
    if (!snapshot)
      return grouper_.skip(answer.host, "its snapshot cannot be read: " + snapshot.error().message);
    if (!answer.remark.empty()) grouper_.note(answer.host, "it also printed: " + answer.remark);
    take(answer.host, std::move(*snapshot));
  }

  Result<void> collect() {
    if (!options_.uses_slurm && options_.hosts.empty()) return {};
    fleet::Collection collection{
        {options_.remote_program.empty() ? os::own_program() : options_.remote_program, "snapshot"},
        options_.hosts,
        options_.launcher_options,
        options_.timeout,
        [&](const fleet::NodeAnswer& answer) { take_answer(answer); }};
    if (!options_.machine.python.empty())
      append(collection.command, {"--python", options_.machine.python});
    return (options_.uses_slurm ? fleet::collect_through_slurm : fleet::collect_through_clush)(
        collection, surveyor_.host().environment);
  }

  const FleetOptions& options_;
  Surveyor& surveyor_;
  fleet::FleetGrouper grouper_;
};

}  // namespace

Result<Exit> run_fleet(const FleetOptions& options, const Host& host, Reporter& reporter) {
  auto surveyor = TRY(Surveyor::open(options.machine, host));
  const bool collects = options.uses_slurm || !options.hosts.empty();
  if (options.snapshots.empty() && !collects)
    return fail("fleet: name snapshots or a folder of them, or add --slurm or --hosts");
  const auto fleet = TRY(FleetGatherer(options, surveyor).gather());
  TRY(reporter.fleet(fleet));
  if (fleet.groups.empty()) {
    const auto why = fleet.skipped.empty()
                         ? ""
                         : fmt::format("; {}: {}", fleet.skipped[0].host, fleet.skipped[0].reason);
    return fail(collects ? Error::Kind::unavailable : Error::Kind::invalid,
                "fleet: there is no snapshot to compare" + why);
  }
  const bool has_error = any(fleet.groups, [&](const FleetGroup& group) {
    return fails_on(group.stack.findings, options.is_strict);
  });
  return exit_for(has_error || (options.is_strict && !fleet.skipped.empty()));
}

}  // namespace cudamedic::commands
