// `doctor`, and `list`, which surveys without diagnosing.

#include "commands/commands.hpp"
#include "commands/diagnosis.hpp"

namespace cudamedic {

Result<Exit> run_doctor(const DoctorOptions& options, const Host& host, Reporter& reporter) {
  auto surveyor = Surveyor::open(options.machine, host);
  if (!surveyor) return fail(surveyor.error());
  const auto diagnosis = diagnose_in_stack(*surveyor);
  if (!diagnosis) return fail(diagnosis.error());
  reporter.diagnosis(*diagnosis);
  return exit_for(fails_on(diagnosis->findings, options.is_strict) ||
                  (options.is_strict && !diagnosis->machine.unchecked.empty()));
}

Result<Exit> run_list(const DoctorOptions& options, const Host& host, Reporter& reporter) {
  auto surveyor = Surveyor::open(options.machine, host);
  if (!surveyor) return fail(surveyor.error());
  const auto machine = surveyor->survey();
  if (!machine) return fail(machine.error());
  reporter.inventory(*machine);
  return exit_for(options.is_strict && !machine->unchecked.empty());
}

}  // namespace cudamedic
