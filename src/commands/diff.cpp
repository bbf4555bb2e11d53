
#include "commands/commands.hpp"
#include "fleet/stack_facts.hpp"
#include "os/files.hpp"
#include "records/privacy.hpp"

namespace cudamedic::commands {
namespace {

struct Side {
  std::string name;
  Examined stack;
};

Result<Machine> read_machine(Surveyor& surveyor, const std::string& name, bool is_shell) {
  if (is_shell) return surveyor.survey_context(surveyor.shell_context(surveyor.host().environment));
  if (names_live_machine(name)) return surveyor.survey();
  return surveyor.replay(TRY(load_snapshot(name)).machine);
}

// `is_shell` asks for this shell even where the options name another context.
Result<Side> read_side(Surveyor& surveyor, const std::string& name, bool is_shell) {
  const bool is_live = names_live_machine(name);
  auto machine = TRY(read_machine(surveyor, name, is_shell));
  const auto goal = TRY(surveyor.goal(machine.platform));
  if (goal.folder && !is_live)
    return fail("--for: a source folder cannot be checked against a snapshot");
  // A snapshot's credentials are hidden, so the live ones would show as a difference.
  records::hide_credentials(machine);
  const auto& context = machine.context;
  const auto own = context.is_shell() ? "this shell" : context.kind + " " + context.name;
  return Side{fmt::format("{} ({})", is_live ? own : name,
                          machine.hostname.empty() ? "no host name" : machine.hostname),
              fleet::examine(machine, goal, surveyor.catalog())};
}

}  // namespace

bool names_live_machine(const std::string& argument) {
  return argument == "." || (matches_any(argument, {"live", "here"}) && !os::path_exists(argument));
}

Result<Exit> run_diff(const DiffOptions& options, const Host& host, Reporter& reporter) {
  auto surveyor = TRY(Surveyor::open(options.machine, host));
  auto names = options.snapshots;
  const bool is_against_shell = names.empty() && options.machine.names_context();
  if (names.size() > 2 || (names.empty() && !is_against_shell))
    return fail("diff: name two snapshots, or one to compare this machine with");
  names.resize(2, ".");
  const auto before = TRY(read_side(surveyor, names[0], is_against_shell));
  const auto after = TRY(read_side(surveyor, names[1], false));
  auto comparison = fleet::compare_stacks(before.stack, after.stack);
  comparison.before = before.name;
  comparison.after = after.name;
  reporter.comparison(comparison);
  return exit_for(fails_on(comparison.new_findings, options.is_strict));
}

}  // namespace cudamedic::commands
