// `doctor`, and `list`, which surveys without diagnosing.

#include "commands/commands.hpp"
#include "commands/diagnosis.hpp"

namespace cudamedic::commands {

Result<Exit> run_doctor(const DoctorOptions& options, const Host& host, Reporter& reporter) {
  auto surveyor = TRY(Surveyor::open(options.machine, host));
  const auto diagnosis = TRY(diagnose_in_stack(surveyor));
  reporter.diagnosis(diagnosis);
  return exit_for(fails_on(diagnosis.findings, options.is_strict) ||
                  (options.is_strict && !diagnosis.machine.unchecked.empty()));
}

Result<Exit> run_list(const DoctorOptions& options, const Host& host, Reporter& reporter) {
  auto surveyor = TRY(Surveyor::open(options.machine, host));
  const auto machine = TRY(surveyor.survey());
  reporter.inventory(machine);
  return exit_for(options.is_strict && !machine.unchecked.empty());
}

}  // namespace cudamedic::commands
