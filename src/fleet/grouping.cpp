
#include <set>

#include "fleet/stack_facts.hpp"
#include "util/host_ranges.hpp"

namespace cudamedic::fleet {

void FleetGrouper::add(const std::string& host, Examined stack) {
  if (++counts_[host] == 2) note(host, "there are several snapshots of this name, and each counts");
  std::set<std::string> marks;
  for (const auto& fact : stack.facts) {
    if (fact.is_version) marks.insert(fact.name + "=" + fact.value);
  }
  for (const auto& finding : stack.findings) marks.insert(finding.id);
  const auto [place, is_new] =
      places_.emplace(join({marks.begin(), marks.end()}, "\n"), fleet_.groups.size());
  auto& group = is_new ? fleet_.groups.emplace_back() : fleet_.groups[place->second];
  // The answer must not depend on which node was quickest.
  group.hosts.push_back(host);
  if (!is_new && host >= group.hosts[0]) return;
  std::swap(group.hosts.front(), group.hosts.back());
  group.stack = std::move(stack);
}

Fleet FleetGrouper::finish() && {
  auto& groups = fleet_.groups;
  for (auto& group : groups) {
    sort_hosts(group.hosts);
    group.range = fold_hosts(group.hosts);
  }
  // The first group is the baseline: the largest, then the one with the fewest findings.
  std::ranges::sort(groups, {}, [](const FleetGroup& group) {
    return std::tuple(-std::ssize(group.hosts), group.stack.findings.size(),
                      std::string_view(group.range));
  });
  for (auto& group : groups)
    group.differences = compare_stacks(groups[0].stack, group.stack).differences;
  for (auto* remarks : {&fleet_.skipped, &fleet_.notes})
    std::ranges::stable_sort(*remarks, {}, &FleetRemark::host);
  return std::move(fleet_);
}

}  // namespace cudamedic::fleet
