#include "commands/commands.hpp"
#include "probe/trace_target.hpp"
#include "redact/credentials.hpp"

namespace cudamedic {

Result<Exit> run_trace(const TraceOptions& options, const Host& host, Reporter& reporter) {
  auto surveyor = TRY(Surveyor::open(options.machine, host));
  const auto subject = TRY(surveyor.named_context(host.environment));
  remember_credentials(subject.environment.variables);
  std::optional<Reader> own;
  const auto target = TRY(trace_target(surveyor.reader_for(subject, own), subject.environment,
                                       host.catalog, options.target, subject.python));
  reporter.trace(target);
  return exit_for(!target.loads() || (options.is_strict && !target.skipped.empty()));
}

}  // namespace cudamedic
