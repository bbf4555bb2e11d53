#include "cli/environment.hpp"

#include "base/ranges.hpp"
#include "host/own_folders.hpp"
#include "knowledge/project_file.hpp"
#include "launch/link_farm.hpp"
#include "plan/environment.hpp"
#include "records/json_output.hpp"
#include "records/shell_script.hpp"
#include "render/repair_text.hpp"
#include "render/stack_text.hpp"

namespace cudamedic {

Result<std::optional<EnvironmentPlan>> prepare_environment(Invocation& invocation,
                                                           const Machine& machine,
                                                           Dialect dialect) {
  const auto& options = invocation.options;
  const bool is_for_here = invocation.reader.is_live() && dialect != Dialect::dockerfile;
  const auto cuda = invocation.named_cuda();
  if (!cuda) return fail(cuda.error());
  const EnvironmentWish wish{.cuda = *cuda,
                             .links_home = is_for_here ? links_home(invocation.environment) : "",
                             .stands_alone = dialect >= Dialect::dockerfile,
                             .may_only_run = options.goal.empty() && options.cuda.empty()};
  const auto goal = invocation.goal(machine.platform, "build");
  if (!goal) return fail(goal.error());
  if (const auto* broken = first_where(
          machine.unchecked, [](const Unchecked& item) { return item.what == kProjectFile; }))
    return fail(broken->reason);
  auto plan = plan_environment(machine, *goal, invocation.knowledge, wish);
  // A command whose GPU memory matters is no build.
  if (!plan && wish.may_only_run && (options.watches_memory || options.tunes_allocator))
    plan = plan_environment(machine, Goal(), invocation.knowledge, wish);
  if (!plan) {
    invocation.failure = "no environment fits: " + std::string(before(plan.error().message, "\n"));
    render_refusal(invocation.side, plan.error().message);
    if (options.json) invocation.verbatim = environment_json({}, plan.error().message);
    return std::nullopt;
  }
  if (const auto grown = grow_farms(*plan, invocation.reader); !grown) return fail(grown.error());
  auto shown = *plan;
  // A stack is in use for every command, so its dozen variables would drown the command's output.
  if (const auto* stack = machine.store.stack(plan->stack);
      stack != nullptr && !options.arguments.empty()) {
    shown.changes.clear();
    invocation.side.paragraph("cudamedic: ",
                              "with " + stack_text(machine.store, *stack, invocation.knowledge) +
                                  "; `cudamedic env` shows how",
                              2, Tone::faint);
  }
  render_environment(invocation.side, shown);
  return *plan;
}

}  // namespace cudamedic
