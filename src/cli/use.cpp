#include "cli/commands.hpp"
#include "cli/store_edit.hpp"
#include "diagnose/stacks.hpp"
#include "output/json_output.hpp"
#include "output/stack_text.hpp"
#include "store/store_folder.hpp"

namespace cudamedic {
namespace {

Result<Store> switch_default(Invocation& invocation, const Store& store) {
  const auto& specs = invocation.options.arguments;
  auto next = store;
  next.default_stack.clear();
  if (specs == Strings{"system"}) {
    invocation.display().paragraph("Default ", "no stack, so the machine's own toolkits come first",
                                   8, Tone::strong);
    return next;
  }
  const auto* stack = specs.size() == 1 ? store.stack(specs[0]) : nullptr;
  if (stack == nullptr) {
    const auto rules = rules_of(specs, invocation);
    if (!rules) return fail(rules.error());
    stack = fitting_stack(store, *rules);
  }
  if (stack == nullptr)
    return not_stored(invocation, store,
                      (specs.size() > 1 ? "a stack of " : "") + join_as_prose(specs));
  next.default_stack = stack->name;
  invocation.display().paragraph("Default ", stack_text(store, *stack, invocation.catalog), 8,
                                 Tone::strong);
  return next;
}

}  // namespace

Result<Exit> run_use(Invocation& invocation) {
  if (!invocation.options.arguments.empty()) return edit_store(invocation, "use", switch_default);
  const auto store = read_store(invocation.store_path());
  if (invocation.options.json) invocation.verbatim = store_change_json(store, false, 0);
  render_stacks(invocation.display(), store, invocation.catalog);
  if (store.stacks.empty())
    invocation.display().paragraph("", "The store is empty; `cudamedic install` fills it.", 0);
  return Exit::done;
}

}  // namespace cudamedic
