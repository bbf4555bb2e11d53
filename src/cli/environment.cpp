#include "cli/environment.hpp"

#include "catalog/project_file.hpp"
#include "environment/environment.hpp"
#include "environment/shell_script.hpp"
#include "os/own_folders.hpp"
#include "output/json_output.hpp"
#include "output/repair_text.hpp"
#include "output/stack_text.hpp"
#include "store/link_tree.hpp"
#include "util/ranges.hpp"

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
  auto plan = plan_environment(machine, *goal, invocation.catalog, wish);
  // A command whose GPU memory matters is no build.
  if (!plan && wish.may_only_run && (options.watches_memory || options.tunes_allocator))
    plan = plan_environment(machine, Goal(), invocation.catalog, wish);
  if (!plan) {
    invocation.failure = "no environment fits: " + std::string(before(plan.error().message, "\n"));
    render_refusal(invocation.side, plan.error().message);
    if (options.json) invocation.verbatim = environment_json({}, plan.error().message);
    return std::nullopt;
  }
  if (const auto grown = create_link_trees(*plan, invocation.reader); !grown)
    return fail(grown.error());
  auto shown = *plan;
  // A stack is in use for every command, so its dozen variables would drown the command's output.
  if (const auto* stack = machine.store.stack(plan->stack);
      stack != nullptr && !options.arguments.empty()) {
    shown.changes.clear();
    invocation.side.paragraph("cudamedic: ",
                              "with " + stack_text(machine.store, *stack, invocation.catalog) +
                                  "; `cudamedic env` shows how",
                              2, Tone::faint);
  }
  render_environment(invocation.side, shown);
  return *plan;
}

}  // namespace cudamedic
