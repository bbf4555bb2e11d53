#include "verify/verify.hpp"

#include "cli/commands.hpp"
#include "cli/verify.hpp"
#include "diagnose/stacks.hpp"
#include "environment/environment.hpp"
#include "os/files.hpp"
#include "os/standard_streams.hpp"
#include "output/checks_text.hpp"
#include "output/json_output.hpp"
#include "output/junit.hpp"
#include "output/stack_text.hpp"
#include "util/ranges.hpp"
#include "verify/programs.hpp"

namespace cudamedic {
namespace {

// The shell's own settings are what is checked. A stack of the store takes their place where the
// goal or the project calls for one, or where the shell names no toolkit.
Result<void> enter_stack_to_check(Invocation& invocation, Machine& machine, const Goal& goal) {
  const auto& store = machine.store;
  const auto cuda = invocation.named_cuda();
  if (!cuda) return fail(cuda.error());
  const auto* stack = required_stack(machine, goal);
  const auto* usual = machine.project ? nullptr : store.stack(store.default_stack);
  const auto named = machine.value_of("CUDA_HOME") + machine.value_of("CUDA_PATH");
  if (stack == nullptr && named.empty()) stack = usual;
  if (stack == nullptr && !cuda->known()) {
    if (usual != nullptr &&
        invocation.reader.real_path(machine.value_of("CUDA_HOME")) != store.folder_of(*usual))
      invocation.display().paragraph(
          "note: ",
          "this checks the shell's toolkit; `cudamedic run -- cudamedic verify` checks the store's",
          2, Tone::doubtful);
    return {};
  }
  const auto plan =
      plan_environment(machine, goal, invocation.catalog,
                       stack == nullptr || cuda->known()
                           ? EnvironmentWish{.cuda = *cuda}
                           : EnvironmentWish{.stack = stack->name, .may_only_run = true});
  if (!plan) return fail(Error::Kind::refused, std::string(before(plan.error().message, "\n")));
  if (const auto* entered = store.stack(plan->stack))
    invocation.display().row("Stack", stack_text(store, *entered, invocation.catalog), 9,
                             Tone::strong);
  return invocation.enter(*plan).map([&](Machine found) { machine = std::move(found); });
}

Exit exit_of(const Invocation& invocation, const std::vector<Check>& checks) {
  const auto& options = invocation.options;
  const auto is_left_open = [&](const Check& check) {
    return check.status == Check::Status::skipped && !check.is_absent && !check.lacks_gpu;
  };
  if (any(checks, &Check::has_failed) || (options.strict && any(checks, is_left_open)))
    return Exit::found_error;
  const bool misses_named = !options.only.empty() && any(checks, [&](const Check& check) {
    return check.is_absent || (check.needs_gpu() && is_left_open(check));
  });
  return (!options.no_gpu && any(checks, &Check::lacks_gpu)) || misses_named ||
                 !any(checks, &Check::has_passed)
             ? Exit::unfinished
             : Exit::done;
}

}  // namespace

Result<Verification> verify_showing(Invocation& invocation, const Machine& machine,
                                    const Goal& goal, const Strings& only) {
  const auto& options = invocation.options;
  const bool shows_progress = errors_go_to_terminal();
  const auto show = [&](const std::string& text) {
    if (shows_progress) write_all(STDERR_FILENO, "\r\x1b[K" + text);
  };
  invocation.flush();
  auto verification = verify_stack(Case(machine, goal, invocation.catalog), invocation.environment,
                                   invocation.reader,
                                   {!options.no_gpu, only, options.timeout,
                                    [&](const Check& check) { show("checking " + check.id()); }});
  show("");
  return verification;
}

Result<Exit> run_verify(Invocation& invocation) {
  const auto& options = invocation.options;
  auto machine = check_layer_names(options.only).and_then([&] { return invocation.survey(); });
  const auto goal =
      machine.and_then([&](const Machine& found) { return invocation.goal(found.platform); });
  const auto verification =
      goal.and_then([&](const Goal&) {
            return options.keep_folder.empty() ? Result<void>()
                                               : write_programs(options.keep_folder);
          })
          .and_then([&] {
            // A stack's variables name its toolkit only for a goal that builds.
            auto planned = *goal;
            planned.builds = true;
            return enter_stack_to_check(invocation, *machine, planned);
          })
          .and_then([&] { return verify_showing(invocation, *machine, *goal, options.only); });
  if (!verification) return fail(verification.error());

  if (options.json) {
    invocation.verbatim = verification_json(*verification);
  } else if (options.junit_file != "-") {
    render_verification(invocation.out, *verification);
  }
  if (!options.keep_folder.empty())
    invocation.display().paragraph(
        "", "The programs are in " + options.keep_folder + "; start at its CMakeLists.txt.", 2);
  const auto xml = junit_xml(*verification, machine->hostname);
  if (const auto saved =
          options.junit_file.empty() ? Result<void>() : invocation.deliver(options.junit_file, xml);
      !saved)
    return fail(saved.error());
  const auto exit = exit_of(invocation, verification->checks);
  if (exit == Exit::unfinished)
    invocation.failure = "a check that was asked for could not run; see `checks`";
  return exit;
}

}  // namespace cudamedic
