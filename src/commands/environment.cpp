#include "commands/environment.hpp"

#include "environment/environment.hpp"
#include "os/own_folders.hpp"
#include "output/stack_text.hpp"
#include "project/project_file.hpp"
#include "store/link_tree.hpp"
#include "util/ranges.hpp"

namespace cudamedic::commands {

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
  const environment::EnvironmentRequest wanted{
      .cuda = cuda,
      .links_home = is_for_here ? os::links_home(environment) : "",
      .stands_alone = use.dialect >= environment::Dialect::dockerfile,
      .may_only_run = surveyor.options().goal.empty() && cuda_option.empty()};
  const auto goal = TRY(surveyor.goal(machine.platform, "build"));
  if (const auto* broken = first_where(machine.unchecked, [](const Unchecked& item) {
        return item.what == project::kProjectFile;
      }))
    return fail(broken->reason);
  auto plan = environment::plan_environment(machine, goal, catalog, wanted);
  if (!plan && wanted.may_only_run && use.only_runs)
    plan = environment::plan_environment(machine, Goal(), catalog, wanted);
  if (!plan) {
    reporter.failure_reason("no environment fits: " + plan.error().message.text());
    reporter.environment_refused(environment::refusal_text(plan.error()));
    return std::nullopt;
  }
  TRY(store::create_link_trees(*plan, surveyor.reader()));
  auto shown = *plan;
  // A stack is in use for every command, so its dozen variables would drown the command's output.
  if (const auto* stack = machine.store.stack(plan->stack);
      stack != nullptr && use.is_for_command) {
    shown.changes.clear();
    reporter.aside(Level::info, "with " + output::stack_text(machine.store, *stack, catalog) +
                                    "; `cudamedic env` shows how");
  }
  reporter.environment_chosen(shown);
  return *plan;
}

}  // namespace cudamedic::commands
