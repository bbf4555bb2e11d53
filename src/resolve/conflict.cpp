

#include <ranges>

#include "catalog/compatibility.hpp"
#include "resolve/resolution_writer.hpp"

namespace cudamedic::resolve {
namespace {

// The fewest of the constraints that are still impossible.
Constraints smallest_conflict(Search& search, Constraints constraints) {
  const auto try_without = [&](const std::function<void(Constraints&)>& remove) {
    auto smaller = constraints;
    remove(smaller);
    if (!search.solve(smaller)) constraints = std::move(smaller);
  };
  try_without([](Constraints& p) { p.target.glibc = {}; });
  try_without([](Constraints& p) { p.target.is_arm = false; });
  try_without([](Constraints& p) { p.target.driver = {}; });
  for (auto at = std::ssize(constraints.target.gpus) - 1; at >= 0; --at)
    try_without([&](Constraints& p) { p.target.gpus.erase(p.target.gpus.begin() + at); });
  for (auto at = std::ssize(constraints.requirements) - 1; at >= 0; --at)
    try_without([&](Constraints& p) { p.requirements.erase(p.requirements.begin() + at); });
  return constraints;
}

std::string requirement_text(const Requirement& requirement, const Catalog& catalog) {
  return std::string(trim(component_title(catalog, requirement.name) + " " +
                          range_text(requirement.versions))) +
         (requirement.cuda.known() ? " for CUDA " + requirement.cuda.text() : "");
}

// The CUDA releases that the constraints leave, oldest first.
std::vector<Version> cuda_left(Search& search, const Constraints& constraints) {
  std::vector<Version> left;
  for (const auto& candidate : search.toolkits(constraints)) add_once(left, candidate.version);
  std::ranges::sort(left, sorts_before);
  return left;
}

std::string span_text(const std::vector<Version>& releases, const Catalog& catalog) {
  if (releases.size() == 1) return releases[0].text();
  if (releases.back() == catalog.cuda().releases.back().version)
    return releases[0].text() + " or later";
  if (releases[0] == catalog.cuda().releases[0].version)
    return releases.back().text() + " or earlier";
  return fmt::format("{} to {}", releases[0], releases.back());
}

// Most conflicts are over CUDA, and then the range that each side allows is the whole explanation.
Strings reasons_over_cuda(Search& search, const Constraints& conflict) {
  const auto& catalog = search.catalog();
  if (any(conflict.requirements, [](const Requirement& requirement) {
        return requirement.is_fixed && requirement.name != "cuda";
      }))
    return {};
  std::vector<std::pair<std::string, Constraints>> parties;
  for (const auto& requirement : conflict.requirements) {
    const auto who = requirement.name == "cuda"
                         ? (requirement.origin.empty() ? "the request" : requirement.origin) +
                               (requirement.is_fixed ? "" : " asks for")
                         : requirement_text(requirement, catalog) + " works with";
    parties.emplace_back(who, Constraints{.requirements = {requirement}});
  }
  const auto& target = conflict.target;
  for (const auto& gpu : target.gpus)
    parties.emplace_back(gpu_text(gpu) + " needs", Constraints{.target = {.gpus = {gpu}}});
  if (target.driver.known())
    parties.emplace_back(fmt::format("driver {} runs", target.driver),
                         Constraints{.target = {.driver = target.driver}});
  if (target.glibc.known())
    parties.emplace_back(fmt::format("glibc {} runs", target.glibc),
                         Constraints{.target = {.glibc = target.glibc}});
  Strings reasons;
  auto common = cuda_left(search, {});
  for (const auto& [who, party] : parties) {
    const auto left = cuda_left(search, party);
    if (left.empty()) return {};
    std::erase_if(common, [&](const Version& cuda) { return !has(left, cuda); });
    reasons.push_back(who + " CUDA " + span_text(left, catalog));
  }
  return common.empty() ? reasons : Strings();
}

// Why none of a component's candidates can run; nothing when one can.
Strings reasons_against_all(const std::vector<Candidate>& candidates, const Constraints& conflict,
                            const Catalog& catalog) {
  Strings reasons;
  std::vector<Conflict::Kind> kinds;
  for (const auto& candidate : candidates) {
    const auto found = find_conflict(candidate, conflict.target, catalog);
    if (!found) return {};
    // The first of each kind is enough.
    if (!has(kinds, found->kind))
      reasons.push_back(conflict_text(candidate, conflict.target, catalog));
    kinds.push_back(found->kind);
  }
  return reasons;
}

// The choices that get furthest before a component has no candidate left.
// NOLINTNEXTLINE(misc-no-recursion): once for each component.
void go_furthest(const std::vector<std::vector<Candidate>>& domains, Candidates& path,
                 Candidates& furthest, int& budget) {
  if (path.size() > furthest.size()) furthest = path;
  if (path.size() == domains.size()) return;
  for (const auto& candidate : domains[path.size()]) {
    if (budget == 0 || any(path, [&](const Candidate& other) { return !agree(candidate, other); }))
      continue;
    --budget;
    path.push_back(candidate);
    go_furthest(domains, path, furthest, budget);
    path.pop_back();
  }
}

Strings reasons_by_example(Search& search, const Constraints& conflict) {
  const auto& catalog = search.catalog();
  Strings reasons;
  for (const auto& requirement : conflict.requirements) {
    reasons.push_back(fmt::format(
        "{}{} {}", requirement.origin.empty() ? "the request" : requirement.origin,
        requirement.is_fixed ? "" : " asks for", requirement_text(requirement, catalog)));
  }
  std::vector<std::vector<Candidate>> domains;
  for (const auto& name : search.components(conflict)) {
    auto candidates = search.allowed(conflict, name);
    auto against = reasons_against_all(candidates, conflict, catalog);
    if (const auto* jetpack = conflict.target.jetpack; candidates.empty() && jetpack != nullptr) {
      against = {
          fmt::format("JetPack {} has CUDA {}, cuDNN {} and TensorRT {}, and only a newer JetPack "
                      "brings others",
                      jetpack->version, jetpack->cuda, jetpack->cudnn, jetpack->tensorrt)};
    } else if (candidates.empty()) {
      against = {"no single build of " + component_title(catalog, name) + " meets all of that"};
    }
    append(reasons, against);
    if (!against.empty()) return reasons;
    std::erase_if(candidates, [&](const Candidate& candidate) {
      return find_conflict(candidate, conflict.target, catalog).has_value();
    });
    domains.push_back(std::move(candidates));
  }
  Candidates path;
  Candidates furthest;
  int budget = 200;
  go_furthest(domains, path, furthest, budget);
  if (furthest.size() == domains.size()) return reasons;
  Strings conflicting_names;
  for (const auto& candidate : search.allowed(conflict, domains[furthest.size()][0].name)) {
    const auto* conflicting =
        first_where(furthest, [&](const Candidate& other) { return !agree(candidate, other); });
    const auto why = conflicting == nullptr ? conflict_text(candidate, conflict.target, catalog)
                                            : disagreement(candidate, *conflicting, catalog);
    if (!has(conflicting_names, conflicting == nullptr ? "" : conflicting->name) && !why.empty())
      reasons.push_back(why);
    conflicting_names.push_back(conflicting == nullptr ? "" : conflicting->name);
  }
  return reasons;
}

// Moves the versions of `names` as little as it takes, upwards if that can work.
std::optional<Constraints> least_move(Search& search, const Constraints& constraints,
                                      const Strings& names) {
  auto moved = constraints;
  for (auto& requirement : moved.requirements) {
    // What a repository holds cannot be changed.
    if (has(names, requirement.name) && !requirement.is_fixed) requirement = {requirement.name};
  }
  if (!search.solve(moved)) return std::nullopt;
  for (const auto& name : search.components(moved)) {
    const auto* old = find_named(constraints.requirements, name);
    if (old == nullptr || old->is_fixed || !has(names, name) || old->versions.empty()) continue;
    const auto from = find_version(old->versions, 1);
    std::vector<Version> versions;
    for (const auto& candidate : search.allowed(moved, name)) add_once(versions, candidate.version);
    std::ranges::sort(versions, [&](const Version& left, const Version& right) {
      if ((left >= from) != (right >= from)) return left >= from;
      return left >= from ? left < right : left > right;
    });
    auto* requirement = find_named(moved.requirements, name);
    for (const auto& version : versions) {
      requirement->versions = "==" + version.text() + ".*";
      if (search.solve(moved)) break;
    }
  }
  return moved;
}

std::optional<Constraints> nearest_constraints(Search& search, const Constraints& constraints,
                                               const Constraints& conflict) {
  const auto order = search.components(constraints);
  // One component if that is enough, and rather a library than the framework that the code is for.
  for (const auto& name : std::views::reverse(order)) {
    if (!has_named(conflict.requirements, name)) continue;
    if (auto moved = least_move(search, constraints, {name})) return moved;
  }
  return least_move(search, constraints, order);
}

void suggest_change(Search& search, const Constraints& constraints, const Constraints& conflict,
                    Resolution& plan) {
  Strings changes;
  if (const auto nearest = nearest_constraints(search, constraints, conflict)) {
    Strings moves;
    for (std::size_t at = 0; at < nearest->requirements.size(); ++at) {
      const auto& requirement = nearest->requirements[at];
      const auto& old = constraints.requirements[at];
      const bool is_same =
          satisfies(find_version(requirement.versions, 1), old.versions) && !old.cuda.known();
      if (!requirement.is_fixed &&
          (spec_text(requirement) != requirement.name || old.versions.empty()))
        add_once(plan.nearest_specs, spec_text(requirement));
      if (!is_same && requirement.versions != old.versions && !requirement.versions.empty())
        moves.push_back(spec_text(requirement) + " instead of " + spec_text(old));
    }
    const auto* usual = any(constraints.requirements,
                            [](const Requirement& requirement) { return requirement.cuda.known(); })
                            ? "use another CUDA build of the same version"
                            : "name one version of each; the store holds others side by side";
    changes.push_back(moves.empty() ? usual : "use " + join_as_prose(moves));
  }
  auto newer = constraints;
  newer.target.driver = {};
  if (constraints.target.driver.known() && search.solve(newer)) {
    for (const auto& release : search.catalog().cuda().releases) {
      newer.target.driver = release.driver;
      if (release.driver < constraints.target.driver || !search.solve(newer)) continue;
      changes.push_back(
          fmt::format("update the driver to {} or newer, with `cudamedic install --system driver`",
                      release.driver[0]));
      break;
    }
  }
  if (changes.empty() && conflict.target.glibc.known())
    changes.emplace_back("work in a container of a newer distribution");
  if (changes.empty() && conflict.target.gpus.size() > 1)
    changes.emplace_back("plan for each GPU apart, with --gpu");
  if (changes.empty() && !conflict.requirements.empty())
    changes.push_back(conflict.requirements.back().is_fixed
                          ? "use other hardware, or other software"
                          : "do without " + conflict.requirements.back().name);
  plan.nearest_change = join(changes, ", or ");
}

}  // namespace

void explain_conflict(Search& search, const Constraints& constraints, Resolution& plan) {
  const auto conflict = smallest_conflict(search, constraints);
  if (conflict.target.jetpack == nullptr) plan.reasons = reasons_over_cuda(search, conflict);
  if (plan.reasons.empty()) plan.reasons = reasons_by_example(search, conflict);
  suggest_change(search, constraints, conflict, plan);
}

}  // namespace cudamedic::resolve
