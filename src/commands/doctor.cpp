// The commands that only inspect a machine: `doctor`, `list` and `trace`.

#include "catalog/compatibility.hpp"
#include "commands/commands.hpp"
#include "commands/diagnosis.hpp"
#include "redact/redaction.hpp"

namespace cudamedic::commands {
namespace {

Result<Exit> examine(const CommonOptions& options, const Host& host, Reporter& reporter,
                     bool looks_at_folder) {
  auto surveyor = TRY(Surveyor::open(options.machine, host));
  const bool names_goal = named_goal(host.catalog, options.machine.program, {}).has_value();
  auto diagnosis = TRY(diagnose_in_stack(surveyor).map_error(
      with_suffix(names_goal ? "; a goal goes after --for" : "")));
  if (looks_at_folder && surveyor.reader().is_live() && !surveyor.snapshot() &&
      !options.machine.names_context() && options.machine.goal.empty())
    diagnosis.next_steps = next_steps_here(surveyor, diagnosis.machine);
  reporter.diagnosis(diagnosis);
  return exit_for(fails_on(diagnosis.findings, options.is_strict) ||
                  (options.is_strict && !diagnosis.machine.unchecked.empty()));
}

}  // namespace

Result<Exit> run_doctor(const CommonOptions& options, const Host& host, Reporter& reporter) {
  return examine(options, host, reporter, false);
}

Result<Exit> run_bare(const CommonOptions& options, const Host& host, Reporter& reporter) {
  return examine(options, host, reporter, true);
}

Result<Exit> run_list(const CommonOptions& options, const Host& host, Reporter& reporter) {
  auto surveyor = TRY(Surveyor::open(options.machine, host));
  const auto machine = TRY(surveyor.survey());
  reporter.inventory(machine);
  return exit_for(options.is_strict && !machine.unchecked.empty());
}

Result<Exit> run_trace(const TraceOptions& options, const Host& host, Reporter& reporter) {
  auto surveyor = TRY(Surveyor::open(options.machine, host));
  const auto probed = TRY(surveyor.named_context(host.environment));
  redact::remember_credentials(probed.environment.variables);
  std::optional<os::Reader> own;
  const auto target = TRY(probe::trace_target(surveyor.reader_for(probed, own), probed.environment,
                                              host.catalog, options.target, probed.python));
  reporter.trace(target);
  return exit_for(!target.loads() || (options.is_strict && !target.skipped.empty()));
}

}  // namespace cudamedic::commands
