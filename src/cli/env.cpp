#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/environment.hpp"
#include "environment/shell_script.hpp"
#include "os/identity.hpp"
#include "output/json_output.hpp"
#include "util/path.hpp"

namespace cudamedic {
namespace {

// The shell that will read the output is the one that started us, whatever $SHELL says.
Result<Dialect> choose_dialect(const Invocation& invocation) {
  const auto& named = invocation.options.shell;
  if (named.empty())
    return dialect_named(parent_program())
        .value_or(
            dialect_named(file_name(invocation.environment.get("SHELL"))).value_or(Dialect::sh));
  if (const auto dialect = dialect_named(lower_case(named))) return *dialect;
  return fail(fmt::format("--shell {}: expected sh, bash, zsh, fish, csh, tcsh, dockerfile or lmod",
                          named));
}

}  // namespace

Result<Exit> run_env(Invocation& invocation) {
  const auto dialect = choose_dialect(invocation);
  if (!dialect) return fail(dialect.error());
  const auto plan = invocation.survey().and_then(
      [&](const Machine& machine) { return prepare_environment(invocation, machine, *dialect); });
  if (!plan || !*plan) return plan.map([](const auto&) { return Exit::found_error; });
  const auto script =
      invocation.options.json ? environment_json(**plan, "") : environment_script(**plan, *dialect);
  if (!script) return fail(script.error());
  invocation.verbatim = *script;
  return Exit::done;
}

}  // namespace cudamedic
