#include <fmt/format.h>

#include "catalog/compatibility.hpp"
#include "cli/commands.hpp"
#include "cli/store_edit.hpp"
#include "diagnose/stacks.hpp"
#include "output/stack_text.hpp"
#include "util/ranges.hpp"

namespace cudamedic {
namespace {

// A stack loses a library and stays. Without its toolkit it goes.
void drop_part(Store& store, const Part& part) {
  std::vector<Stack> kept;
  for (const auto& stack : store.stacks) {
    auto members = store.parts_of(stack);
    const bool had_it =
        std::erase_if(members, [&](const Part& item) { return item.id == part.id; }) > 0;
    if (had_it && (part.name == "cuda" || members.empty())) continue;
    const auto smaller = had_it ? stack_of(members, stack.cuda) : stack;
    if (stack.name == store.default_stack) store.default_stack = smaller.name;
    if (!any(kept, [&](const Stack& other) { return other.name == smaller.name; }))
      kept.push_back(smaller);
  }
  store.stacks = kept;
}

Result<Store> remove_named(Invocation& invocation, const Store& store) {
  auto next = store;
  for (const auto& spec : invocation.options.arguments) {
    if (store.stack(spec) != nullptr) {
      std::erase_if(next.stacks, [&](const Stack& stack) { return stack.name == spec; });
      continue;
    }
    const auto rules = rules_of({spec}, invocation);
    if (!rules) return fail(rules.error());
    auto named = store.parts;
    std::erase_if(named, [&](const Part& part) {
      return !any(*rules, [&](const VersionRule& rule) {
        return rule.component == part.name && meets_rule(part.version, rule);
      });
    });
    if (named.empty()) return not_stored(invocation, store, spec);
    for (const auto& part : named) drop_part(next, part);
  }
  std::erase_if(next.parts, [&](const Part& part) {
    const bool goes =
        !any(next.stacks, [&](const Stack& stack) { return has(stack.parts, part.id); });
    if (goes)
      invocation.display().paragraph(
          "Remove  ",
          fmt::format("{} {} ({})", component_title(invocation.catalog, part.name), part.version,
                      size_text(part.size)) +
              (part.source == part_source::kFile
                   ? ", which `undo` can bring back only with its file"
                   : ""),
          8, Tone::strong);
    return goes;
  });
  if (!next.default_stack.empty() && next.stack(next.default_stack) == nullptr) {
    const auto* heir = fitting_stack(next, {});
    next.default_stack = heir == nullptr ? "" : heir->name;
    invocation.display().paragraph(
        "Default ", heir == nullptr ? "no stack" : stack_text(next, *heir, invocation.catalog), 8,
        Tone::strong);
  }
  return next;
}

}  // namespace

Result<Exit> run_remove(Invocation& invocation) {
  return edit_store(invocation, "remove", remove_named);
}

}  // namespace cudamedic
