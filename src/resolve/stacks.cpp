#include "resolve/stacks.hpp"

#include "model/resolution.hpp"

namespace cudamedic::resolve {
namespace {

const Stack* best_stack(const Store& store, const std::function<bool(const Stack&)>& is_fit) {
  const auto merit = [&](const Stack& stack) {
    std::vector<std::array<int, 3>> versions;
    for (const auto& part : store.parts_of(stack))
      versions.push_back({part.version[0], part.version[1], part.version[2]});
    const auto* toolkit = store.part_of(stack, "cuda");
    return std::tuple(stack.name == store.default_stack, stack.cuda[0], stack.cuda[1],
                      toolkit != nullptr && !toolkit->selection.is_runtime_only, stack.parts.size(),
                      versions);
  };
  const Stack* best = nullptr;
  for (const auto& stack : store.stacks) {
    if (is_fit(stack) && (best == nullptr || merit(stack) > merit(*best))) best = &stack;
  }
  return best;
}

}  // namespace

bool is_stored_kind(const std::string& component) {
  return has(Pieces{"cuda", "cudnn", "tensorrt", "nccl"}, component);
}

bool meets_requirement(const Version& version, const Requirement& rule) {
  return version.known() &&
         (names_one_version(rule.versions) ? !version.differs(find_version(rule.versions, 1), 3)
                                           : satisfies(version.first(3), rule.versions));
}

const Stack* fitting_stack(const Store& store, const std::vector<Requirement>& rules) {
  return best_stack(store, [&](const Stack& stack) {
    if (stack.name != store.default_stack && any(store.parts_of(stack), &Part::is_for_lock_only))
      return false;
    return std::ranges::all_of(rules, [&](const Requirement& rule) {
      const auto* part = store.part_of(stack, rule.name);
      return !is_stored_kind(rule.name) ||
             (part != nullptr && meets_requirement(part->version, rule));
    });
  });
}

const Stack* required_stack(const Machine& machine, const Goal& goal) {
  const auto& store = machine.store;
  if (const auto& project = machine.project) {
    if (!project->lock) return fitting_stack(store, project->requirements);
    Strings ids;
    Strings runtime_ids;
    for (auto part : project->lock->parts) {
      ids.push_back(part.id);
      part.selection.is_runtime_only = true;
      if (part.name != "gcc") runtime_ids.push_back(part_id(part));
    }
    const auto stack_with = [&](const Strings& wanted) {
      return best_stack(store, [&](const Stack& stack) {
        return std::ranges::is_permutation(stack.parts, wanted);
      });
    };
    return stack_with(ids) != nullptr ? stack_with(ids) : stack_with(runtime_ids);
  }
  const bool is_profile = goal.requirement("cuda") != nullptr;
  return is_profile ? fitting_stack(store, goal.requirements) : nullptr;
}

const Stack* stack_around(const Store& store, const Toolkit& toolkit) {
  const auto* part = store.part_at(toolkit.path);
  return best_stack(
      store, [&](const Stack& stack) { return part != nullptr && has(stack.parts, part->id); });
}

std::string lasting_path(const Store& store, const Stack& stack) {
  return stack.name == store.default_stack ? store.default_link() : store.folder_of(stack);
}

}  // namespace cudamedic::resolve
