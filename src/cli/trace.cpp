#include "cli/commands.hpp"
#include "cli/subjects.hpp"
#include "output/json_output.hpp"
#include "output/trace_text.hpp"
#include "probe/trace_target.hpp"
#include "redact/credentials.hpp"

namespace cudamedic {

Result<Exit> run_trace(Invocation& invocation) {
  const auto& options = invocation.options;
  std::optional<Reader> own;
  const auto target = named_subject(invocation).and_then([&](const Subject& subject) {
    remember_credentials(subject.environment.variables);
    return trace_target(reader_of(invocation, subject, own), subject.environment,
                        invocation.catalog, options.target, subject.python);
  });
  if (!target) return fail(target.error());
  if (options.json) {
    invocation.verbatim = trace_json(*target);
  } else {
    render_trace(invocation.out, *target);
  }
  return target->loads() && (!options.strict || target->skipped.empty()) ? Exit::done
                                                                         : Exit::found_error;
}

}  // namespace cudamedic
