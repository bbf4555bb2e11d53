#include "commands/environment.hpp"

#include "commands/commands.hpp"
#include "environment/environment.hpp"
#include "os/identity.hpp"
#include "store/links.hpp"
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
  return fail("--shell {}: expected sh, bash, zsh, fish, csh, tcsh, dockerfile or lmod", named);
}

}  // namespace

Result<Version> read_cuda_option(const std::string& text) {
  Version cuda(text);
  if (cuda.text() == text) return cuda;
  return fail("--cuda " + text + ": expected a version such as 12.4");
}

Result<std::optional<EnvironmentPlan>> prepare_environment(const Machine& machine,
                                                           const std::string& cuda_option,
                                                           EnvironmentUse use, Surveyor& surveyor,
                                                           Reporter& reporter) {
  const auto& [environment, catalog] = surveyor.host();
  const bool is_for_here =
      surveyor.reader().is_live() && use.dialect != environment::Dialect::dockerfile;
  const auto cuda = TRY(read_cuda_option(cuda_option));
  const environment::EnvironmentRequest request{
      .cuda = cuda,
      .links_home = is_for_here ? os::links_home(environment) : "",
      .stands_alone = use.dialect >= environment::Dialect::dockerfile,
      .may_only_run = surveyor.options().goal.empty() && cuda_option.empty()};
  const auto goal = TRY(surveyor.goal(machine.platform, "build"));
  if (const auto* broken = find_by(machine.unchecked, &Unchecked::what, project::kProjectFile))
    return fail(broken->reason);
  auto plan = environment::plan_environment(machine, goal, catalog, request);
  if (!plan && request.may_only_run && use.only_runs)
    plan = environment::plan_environment(machine, Goal(), catalog, request);
  if (!plan) {
    reporter.failure_reason("no environment fits: " + plan.error().message.text());
    reporter.environment_refused(plan.error());
    return std::nullopt;
  }
  TRY(store::create_link_trees(*plan, surveyor.reader()));
  reporter.environment_chosen(*plan);
  return *plan;
}

Result<Exit> run_env(const EnvOptions& options, const Host& host, Reporter& reporter) {
  auto surveyor = TRY(Surveyor::open(options.machine, host));
  const auto dialect = TRY(choose_dialect(options.shell, host.environment));
  const auto machine = TRY(surveyor.survey());
  const auto plan = TRY(prepare_environment(machine, options.cuda, {dialect}, surveyor, reporter));
  if (!plan) return Exit::found_error;
  return reporter.environment(*plan, dialect).map([] { return Exit::done; });
}

}  // namespace cudamedic::commands
