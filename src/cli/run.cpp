#include <csignal>

#include "cli/commands.hpp"
#include "cli/environment.hpp"
#include "cli/explain.hpp"
#include "cli/memory_watch.hpp"
#include "environment/shell_script.hpp"
#include "explain/scanner.hpp"
#include "os/watched_command.hpp"
#include "output/explanation_text.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic {
namespace {

void explain_failure(Invocation& invocation, const LogReading& reading) {
  const auto verdict = rank_symptoms(reading, invocation.catalog);
  if (verdict.symptoms.empty()) return;
  invocation.survey_again();
  const auto explanation = explain_here(invocation, verdict);
  if (!explanation) return;
  invocation.side.paragraph("", "", 0);
  invocation.side.paragraph("cudamedic: ", "the command failed.", 0, Tone::strong);
  render_explanation(invocation.side, *explanation);
}

}  // namespace

Result<Exit> run_run(Invocation& invocation) {
  const auto& options = invocation.options;
  const auto& command = options.arguments;
  if (command.empty()) return fail("run: no command; write it after --");

  // The allocator is that of the torch which the command imports.
  if ((options.watches_memory || options.tunes_allocator) && options.python.empty() &&
      matches(file_name(command[0]), "python*"))
    invocation.options.python = find_program(command[0], invocation.environment);
  const auto machine = invocation.survey();
  if (!machine) return fail(machine.error());
  const auto plan = prepare_environment(invocation, *machine, Dialect::sh);
  if (!plan || !*plan) return plan.map([](const auto&) { return Exit::found_error; });

  invocation.take_on(**plan);
  MemoryWatch memory(invocation, *machine);
  invocation.flush();

  Result<LogReading> reading;
  const auto end = run_watched(command, invocation.environment, [&](ByteSource output) {
    reading = scan_log(std::move(output), invocation.catalog);
  });
  memory.report();
  if (!end) return fail(end.error());
  const bool was_stopped = has(std::array{SIGINT, SIGTERM, SIGHUP, SIGPIPE}, end->signal);
  if (end->status != 0 && !was_stopped && reading) explain_failure(invocation, *reading);
  invocation.flush();
  if (end->signal != 0) die_by(end->signal);
  return static_cast<Exit>(end->status);
}

}  // namespace cudamedic
