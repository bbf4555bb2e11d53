#include "commands/plan.hpp"

#include "packaging/plan_commands.hpp"

namespace cudamedic::commands {

Result<PlanInput> read_plan_input(const PlanOptions& options, Surveyor& surveyor) {
  auto machine = TRY(surveyor.survey({.is_for_planning = true}));
  auto request =
      TRY(project::read_request(options.request, options.machine.goal,
                                surveyor.project(machine.platform), machine, surveyor.catalog()));
  return PlanInput{std::move(machine), std::move(request)};
}

Strings planning_flags(const PlanOptions& options) {
  const auto& machine = options.machine;
  Strings flags;
  for (const auto& [name, value] : {std::pair{"--gpu", machine.assume.gpu},
                                    {"--driver", machine.assume.driver},
                                    {"--python", machine.python},
                                    {"--root", machine.root},
                                    {"--target", machine.assume.target},
                                    {"--source", options.request.source}}) {
    if (!value.empty()) append(flags, {name, value});
  }
  if (options.request.is_for_system) flags.emplace_back("--system");
  return flags;
}

bool is_acceptable(const Resolution& plan, bool is_strict, Reporter& reporter) {
  if (plan.components.empty()) {
    reporter.failure_reason("no stack meets this request: " + join(plan.reasons, ", and "));
    return false;
  }
  if (!is_strict || plan.left_out.empty()) return true;
  const auto reason = "with --strict nothing may be left out, and " + plan.left_out[0].name + " is";
  reporter.failure_reason(reason);
  reporter.aside(Level::error, reason);
  return false;
}

Result<Exit> run_plan(const PlanOptions& options, const Host& host, Reporter& reporter) {
  auto surveyor = TRY(Surveyor::open(options.machine, host));
  const auto input = TRY(read_plan_input(options, surveyor));
  const auto plan = packaging::plan_stack(input.request.stack, input.machine, host.catalog);
  reporter.plan(plan, planning_flags(options));
  return exit_for(!is_acceptable(plan, options.is_strict, reporter));
}

}  // namespace cudamedic::commands
