#include "cli/commands.hpp"
#include "cli/request.hpp"
#include "output/json_output.hpp"
#include "output/stack_text.hpp"
#include "resolve/stack_plan.hpp"

namespace cudamedic {

Result<Exit> run_plan(Invocation& invocation) {
  const auto machine = invocation.survey({.is_for_planning = true});
  const auto order =
      machine.and_then([&](const Machine& found) { return read_order(invocation, found); });
  if (!order) return fail(order.error());
  const auto plan = plan_stack(order->request, *machine, invocation.catalog);
  if (invocation.options.json) {
    invocation.verbatim = stack_plan_json(plan, nullptr);
  } else {
    render_stack_plan(invocation.out, plan, invocation.catalog, planning_flags(invocation.options));
  }
  return is_acceptable(plan, invocation) ? Exit::done : Exit::found_error;
}

}  // namespace cudamedic
