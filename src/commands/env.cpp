#include <fmt/format.h>

#include "commands/commands.hpp"
#include "commands/environment.hpp"
#include "os/identity.hpp"
#include "util/path.hpp"

namespace cudamedic::commands {
namespace {

// The shell that will read the output is the one that started us, whatever $SHELL says.
Result<environment::Dialect> choose_dialect(const std::string& named,
                                            const os::Environment& environment) {
  if (named.empty())
    return environment::dialect_named(os::parent_program())
        .value_or(environment::dialect_named(file_name(environment.get("SHELL")))
                      .value_or(environment::Dialect::sh));
  if (const auto dialect = environment::dialect_named(lower_case(named))) return *dialect;
  return fail(fmt::format("--shell {}: expected sh, bash, zsh, fish, csh, tcsh, dockerfile or lmod",
                          named));
}

}  // namespace

Result<Exit> run_env(const EnvOptions& options, const Host& host, Reporter& reporter) {
  auto surveyor = TRY(Surveyor::open(options.machine, host));
  const auto dialect = TRY(choose_dialect(options.shell, host.environment));
  const auto plan = TRY(surveyor.survey().and_then([&](const Machine& machine) {
    return prepare_environment(machine, options.cuda, {dialect}, surveyor, reporter);
  }));
  if (!plan) return Exit::found_error;
  return reporter.environment(*plan, dialect).map([] { return Exit::done; });
}

}  // namespace cudamedic::commands
