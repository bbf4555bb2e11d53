#include "commands/commands.hpp"
#include "probe/trace_target.hpp"
#include "redact/credentials.hpp"

namespace cudamedic {

Result<Exit> run_trace(const TraceOptions& options, const Host& host, Reporter& reporter) {
  auto surveyor = Surveyor::open(options.machine, host);
  if (!surveyor) return fail(surveyor.error());
  const auto subject = surveyor->named_context(host.environment);
  if (!subject) return fail(subject.error());
  remember_credentials(subject->environment.variables);
  std::optional<Reader> own;
  const auto target = trace_target(surveyor->reader_for(*subject, own), subject->environment,
                                   host.catalog, options.target, subject->python);
  if (!target) return fail(target.error());
  reporter.trace(*target);
  return exit_for(!target->loads() || (options.is_strict && !target->skipped.empty()));
}

}  // namespace cudamedic
