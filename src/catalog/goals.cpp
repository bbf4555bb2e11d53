#include "catalog/goals.hpp"

#include "util/ranges.hpp"

namespace cudamedic::inline catalog {

std::optional<Goal> named_goal(const Catalog& catalog, std::string_view name,
                               const Platform& platform) {
  const auto wanted = lower_case(name);
  const auto* entry = first_where(catalog.goals().goals, [&](const GoalTable::Entry& item) {
    return item.goal.name == wanted || has(item.goal.aliases, wanted);
  });
  if (entry == nullptr) return std::nullopt;
  auto goal = entry->goal;
  if (platform.jetson && !entry->requirements_on_jetson.empty()) {
    goal.requirements = entry->requirements_on_jetson;
  }
  return goal;
}

}  // namespace cudamedic::inline catalog
