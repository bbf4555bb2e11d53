#include "fleet/stack_facts.hpp"

namespace cudamedic::fleet {
namespace {

// The findings that `others` lack. A finding whose wording changed is still the same finding.
std::vector<Finding> findings_not_in(const std::vector<Finding>& findings,
                                     const std::vector<Finding>& others) {
  auto beyond = findings;
  std::erase_if(beyond, [&](const Finding& finding) {
    const bool has_grown = std::ranges::count(findings, finding.id, &Finding::id) >
                           std::ranges::count(others, finding.id, &Finding::id);
    return any(others, [&](const Finding& other) {
      return other.id == finding.id && other.severity == finding.severity &&
             (!has_grown || other.is_same_as(finding));
    });
  });
  return beyond;
}

// The variables through which a layer is chosen.
bool selects_layer(const std::string& variable, std::string_view layer) {
  if (layer == "GPU") return variable.ends_with("_VISIBLE_DEVICES") || variable == "user";
  if (layer == "Toolkit")
    return matches_any(variable, {"CUDA_HOME", "CUDA_PATH", "CC", "CUDAHOSTCXX"});
  return (layer == "Driver" || layer == "Libraries") && variable.starts_with("LD_");
}

// How relevant a difference is to a finding: 0 not at all, 1 same layer, 2 or 3 named by it.
int relevance(const Difference& difference, const Finding& finding, const std::string& layer) {
  const auto names = [&](std::string_view word) {
    return word.size() > 2 && (finding.subject.name == word || finding.mentions(word));
  };
  if (difference.layer == "Environment")
    return names(difference.name) || selects_layer(difference.name, layer) ? 3 : 0;
  if (difference.after != kNotFound &&
      (names(before(difference.after, " ")) || names(difference.name)))
    return 2;
  return difference.layer == layer || (difference.name == "kernel" && layer == "Driver") ? 1 : 0;
}

}  // namespace

Comparison compare_stacks(const Examined& before, const Examined& after) {
  Comparison comparison{.new_findings = findings_not_in(after.findings, before.findings),
                        .gone_findings = findings_not_in(before.findings, after.findings)};
  std::vector<std::pair<int, Difference>> ranked;
  const auto consider = [&](const StackFact& fact, const std::string& was, const std::string& is) {
    if (was == is) return;
    Difference difference{fact.layer, fact.name, was, is};
    int best = 0;
    for (const auto& finding : comparison.new_findings) {
      const int weight = finding.severity == Severity::note
                             ? 0
                             : relevance(difference, finding, after.layers.at(finding.id));
      if (weight > 0) add_once(difference.explains, finding.id);
      best = std::max(best, weight);
    }
    ranked.emplace_back(best, std::move(difference));
  };
  const auto value_in = [](const Examined& side, const StackFact& fact) {
    const auto* same = find_named(side.facts, fact.name);
    return same == nullptr ? "" : same->value;
  };
  for (const auto& fact : after.facts)
    consider(fact, value_in(before, fact), value_in(after, fact));
  for (const auto& fact : before.facts) {
    if (value_in(after, fact).empty()) consider(fact, fact.value, "");
  }
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& item) { return item.first; });
  for (auto& [weight, difference] : ranked) comparison.differences.push_back(std::move(difference));
  return comparison;
}

}  // namespace cudamedic::fleet
