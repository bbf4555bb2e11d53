#include "commands/environment.hpp"
#include "commands/install.hpp"
#include "environment/environment.hpp"
#include "resolve/stacks.hpp"
#include "verify/extensions.hpp"
#include "verify/programs.hpp"

namespace cudamedic::commands {
namespace {

// Returns no plan when the shell's own variables are to be checked. A stack of the store is checked
// instead if the goal or the project requires one, or if the shell names no toolkit.
Result<std::optional<EnvironmentPlan>> environment_to_check(const Machine& machine, Goal goal,
                                                            const std::string& cuda_option,
                                                            Surveyor& surveyor,
                                                            Reporter& reporter) {
  // A stack's variables name its toolkit only for a goal that builds.
  goal.builds = true;
  const auto& store = machine.store;
  const auto cuda = TRY(read_cuda_option(cuda_option));
  const auto* stack = resolve::required_stack(machine, goal);
  const auto* default_stack = machine.project ? nullptr : store.stack(store.default_stack);
  const auto named = machine.value_of("CUDA_HOME") + machine.value_of("CUDA_PATH");
  if (stack == nullptr && named.empty()) stack = default_stack;
  if (stack == nullptr && !cuda.known()) {
    if (default_stack != nullptr && surveyor.reader().real_path(machine.value_of("CUDA_HOME")) !=
                                        store.folder_of(*default_stack))
      reporter.note(
          "this checks the shell's toolkit; `cudamedic run -- cudamedic verify` checks the "
          "store's");
    return std::nullopt;
  }
  const auto plan = environment::plan_environment(
      machine, goal, surveyor.catalog(),
      stack == nullptr || cuda.known()
          ? environment::EnvironmentRequest{.cuda = cuda}
          : environment::EnvironmentRequest{.stack = stack->name, .may_only_run = true});
  if (!plan) return fail(Error::Kind::refused, plan.error().message.text());
  if (const auto* entered = store.stack(plan->stack))
    reporter.headline(Level::info,
                      "Stack:", output::stack_text(store, *entered, surveyor.catalog()));
  return *plan;
}

Exit exit_after_checks(const std::vector<Check>& checks, const VerificationOptions& options) {
  const auto is_inconclusive = [&](const Check& check) {
    return check.status == Check::Status::skipped && !check.is_absent && !check.lacks_gpu;
  };
  if (any(checks, &Check::has_failed) || (options.is_strict && any(checks, is_inconclusive)))
    return Exit::found_error;
  const bool misses_named = !options.only.empty() && any(checks, [&](const Check& check) {
    return check.is_absent || (check.needs_gpu() && is_inconclusive(check));
  });
  return (!options.skips_gpu && any(checks, &Check::lacks_gpu)) || misses_named ||
                 !any(checks, &Check::has_passed)
             ? Exit::unfinished
             : Exit::done;
}

}  // namespace

Result<Verification> run_checks(const Machine& machine, const Goal& goal,
                                const os::Environment& environment, verify::VerifyOptions options,
                                Surveyor& surveyor, Reporter& reporter) {
  options.announce = [&](const Check& check) { reporter.check_started(check); };
  auto verification = verify::verify_stack(diagnose::Case(machine, goal, surveyor.catalog()),
                                           environment, surveyor.reader(), options);
  reporter.progress_ended();
  return verification;
}

Result<Exit> run_verify(const VerificationOptions& options, const Host& host, Reporter& reporter) {
  auto surveyor = TRY(Surveyor::open(options.machine, host));
  auto machine = TRY(surveyor.survey());
  TRY(verify::check_suite_names(options.only, verify::extension_check_names(machine),
                                host.catalog));
  const auto goal = TRY(surveyor.goal(machine.platform));
  if (!options.keep_folder.empty()) TRY(verify::write_programs(options.keep_folder));
  const auto plan = TRY(environment_to_check(machine, goal, options.cuda, surveyor, reporter));
  const auto environment = with_plan(host.environment, plan.value_or(EnvironmentPlan()));
  if (plan) machine = TRY(surveyor.survey_with(environment));
  const auto verification =
      TRY(run_checks(machine, goal, environment,
                     {!options.skips_gpu, options.only, options.timeout}, surveyor, reporter));

  const auto saved = reporter.verification(verification, machine.hostname);
  if (!options.keep_folder.empty())
    reporter.message("The programs are in " + options.keep_folder +
                     "; start at its CMakeLists.txt.");
  TRY(saved);
  const auto exit = exit_after_checks(verification.checks, options);
  if (exit == Exit::unfinished)
    reporter.failure_reason("a check that was asked for could not run; see `checks`");
  return exit;
}

}  // namespace cudamedic::commands
