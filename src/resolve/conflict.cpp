#include "resolve/conflict.hpp"

#include <fmt/format.h>

#include <functional>
#include <ranges>

#include "catalog/compatibility.hpp"

namespace cudamedic {
namespace {

// The problem less everything that it can lose and stay unsolvable.
Problem smallest_conflict(Search& search, Problem problem) {
  const auto try_without = [&](const std::function<void(Problem&)>& remove) {
    auto smaller = problem;
    remove(smaller);
    if (!search.solve(smaller)) problem = std::move(smaller);
  };
  try_without([](Problem& p) { p.target.glibc = {}; });
  try_without([](Problem& p) { p.target.is_arm = false; });
  try_without([](Problem& p) { p.target.driver = {}; });
  for (auto at = std::ssize(problem.target.gpus) - 1; at >= 0; --at)
    try_without([&](Problem& p) { p.target.gpus.erase(p.target.gpus.begin() + at); });
  for (auto at = std::ssize(problem.wishes) - 1; at >= 0; --at)
    try_without([&](Problem& p) { p.wishes.erase(p.wishes.begin() + at); });
  return problem;
}

std::string wish_text(const Wish& wish, const Catalog& catalog) {
  return std::string(
             trim(component_title(catalog, wish.name) + " " + clauses_text(wish.versions))) +
         (wish.cuda.known() ? " for CUDA " + wish.cuda.text() : "");
}

// The CUDA releases that the problem leaves, oldest first.
std::vector<Version> cuda_left(Search& search, const Problem& problem) {
  std::vector<Version> left;
  for (const auto& option : search.catalogue().options("cuda", {})) {
    auto narrowed = problem;
    narrowed.wishes.push_back({"cuda", "==" + option.version.text()});
    if (search.solve(narrowed)) left.push_back(option.version);
  }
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

// Most conflicts are over CUDA, and then what each party leaves of it tells the whole story.
Strings reasons_over_cuda(Search& search, const Problem& conflict) {
  const auto& catalog = search.catalog();
  if (any(conflict.wishes, [](const Wish& wish) { return wish.is_fixed && wish.name != "cuda"; }))
    return {};
  std::vector<std::pair<std::string, Problem>> parties;
  for (const auto& wish : conflict.wishes) {
    const auto who = wish.name == "cuda" ? (wish.origin.empty() ? "the request" : wish.origin) +
                                               (wish.is_fixed ? "" : " asks for")
                                         : wish_text(wish, catalog) + " works with";
    parties.emplace_back(who, Problem{.wishes = {wish}});
  }
  const auto& target = conflict.target;
  for (const auto& gpu : target.gpus)
    parties.emplace_back(gpu_text(gpu) + " needs", Problem{.target = {.gpus = {gpu}}});
  if (target.driver.known())
    parties.emplace_back(fmt::format("driver {} runs", target.driver),
                         Problem{.target = {.driver = target.driver}});
  if (target.glibc.known())
    parties.emplace_back(fmt::format("glibc {} runs", target.glibc),
                         Problem{.target = {.glibc = target.glibc}});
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

// Why none of a component's options can run; nothing when one can.
Strings reasons_against_all(const std::vector<Option>& options, const Problem& conflict,
                            const Catalog& catalog) {
  Strings reasons;
  for (const auto& option : options) {
    const auto why = objection(option, conflict.target, catalog);
    if (why.empty()) return {};
    // The first of each kind is enough.
    const auto kind_of = [](const std::string& text) {
      return std::pair(contains(text, "driver"), contains(text, "or newer"));
    };
    if (!any(reasons, [&](const std::string& other) { return kind_of(other) == kind_of(why); }))
      reasons.push_back(why);
  }
  return reasons;
}

// The choices that get furthest before a component has no option left.
// NOLINTNEXTLINE(misc-no-recursion): once for each component.
void go_furthest(const std::vector<std::vector<Option>>& domains, Solution& path,
                 Solution& furthest, int& budget) {
  if (path.size() > furthest.size()) furthest = path;
  if (path.size() == domains.size()) return;
  for (const auto& option : domains[path.size()]) {
    if (budget == 0 || any(path, [&](const Option& other) { return !agree(option, other); }))
      continue;
    --budget;
    path.push_back(option);
    go_furthest(domains, path, furthest, budget);
    path.pop_back();
  }
}

Strings reasons_by_example(Search& search, const Problem& conflict) {
  const auto& catalog = search.catalog();
  Strings reasons;
  for (const auto& wish : conflict.wishes) {
    reasons.push_back(fmt::format("{}{} {}", wish.origin.empty() ? "the request" : wish.origin,
                                  wish.is_fixed ? "" : " asks for", wish_text(wish, catalog)));
  }
  std::vector<std::vector<Option>> domains;
  for (const auto& name : search.components(conflict)) {
    auto options = search.wished(conflict, name);
    auto against = reasons_against_all(options, conflict, catalog);
    if (const auto* jetpack = conflict.target.jetpack; options.empty() && jetpack != nullptr) {
      against = {
          fmt::format("JetPack {} has CUDA {}, cuDNN {} and TensorRT {}, and only a newer JetPack "
                      "brings others",
                      jetpack->version, jetpack->cuda, jetpack->cudnn, jetpack->tensorrt)};
    } else if (options.empty()) {
      against = {"no one build of " + component_title(catalog, name) + " is that"};
    }
    append(reasons, against);
    if (!against.empty()) return reasons;
    std::erase_if(options, [&](const Option& option) {
      return !objection(option, conflict.target, catalog).empty();
    });
    domains.push_back(std::move(options));
  }
  Solution path;
  Solution furthest;
  int budget = 200;
  go_furthest(domains, path, furthest, budget);
  if (furthest.size() == domains.size()) return reasons;
  Strings rivals;
  for (const auto& option : search.wished(conflict, domains[furthest.size()][0].name)) {
    const auto* rival =
        first_where(furthest, [&](const Option& other) { return !agree(option, other); });
    const auto why = rival == nullptr ? objection(option, conflict.target, catalog)
                                      : disagreement(option, *rival, catalog);
    if (!has(rivals, rival == nullptr ? "" : rival->name) && !why.empty()) reasons.push_back(why);
    rivals.push_back(rival == nullptr ? "" : rival->name);
  }
  return reasons;
}

// Moves the versions of `names` as little as it takes, upwards if that can work.
std::optional<Problem> least_move(Search& search, const Problem& problem, const Strings& names) {
  auto moved = problem;
  for (auto& wish : moved.wishes) {
    // What a repository holds cannot be wished away.
    if (has(names, wish.name) && !wish.is_fixed) wish = {wish.name};
  }
  if (!search.solve(moved)) return std::nullopt;
  for (const auto& name : search.components(moved)) {
    const auto* old =
        first_where(problem.wishes, [&](const Wish& wish) { return wish.name == name; });
    if (old == nullptr || old->is_fixed || !has(names, name) || old->versions.empty()) continue;
    const auto from = find_version(old->versions, 1);
    std::vector<Version> versions;
    for (const auto& option : search.wished(moved, name)) add_once(versions, option.version);
    std::ranges::sort(versions, [&](const Version& left, const Version& right) {
      if ((left >= from) != (right >= from)) return left >= from;
      return left >= from ? left < right : left > right;
    });
    auto* wish = first_where(moved.wishes, [&](const Wish& item) { return item.name == name; });
    for (const auto& version : versions) {
      wish->versions = "==" + version.text() + ".*";
      if (search.solve(moved)) break;
    }
  }
  return moved;
}

std::optional<Problem> nearest_problem(Search& search, const Problem& problem,
                                       const Problem& conflict) {
  const auto order = search.components(problem);
  // One component if that is enough, and rather a library than the framework that the code is for.
  for (const auto& name : std::views::reverse(order)) {
    if (!any(conflict.wishes, [&](const Wish& wish) { return wish.name == name; })) continue;
    if (auto moved = least_move(search, problem, {name})) return moved;
  }
  return least_move(search, problem, order);
}

void suggest_change(Search& search, const Problem& problem, const Problem& conflict,
                    StackPlan& plan) {
  Strings changes;
  if (const auto nearest = nearest_problem(search, problem, conflict)) {
    Strings moves;
    for (std::size_t at = 0; at < nearest->wishes.size(); ++at) {
      const auto& wish = nearest->wishes[at];
      const auto& old = problem.wishes[at];
      const bool is_same =
          satisfies(find_version(wish.versions, 1), old.versions) && !old.cuda.known();
      if (!wish.is_fixed && (spec_text(wish) != wish.name || old.versions.empty()))
        add_once(plan.nearest_specs, spec_text(wish));
      if (!is_same && wish.versions != old.versions && !wish.versions.empty())
        moves.push_back(spec_text(wish) + " for " + spec_text(old));
    }
    const auto* usual = any(problem.wishes, [](const Wish& wish) { return wish.cuda.known(); })
                            ? "take another CUDA build of the same version"
                            : "name one version of each; the store holds others side by side";
    changes.push_back(moves.empty() ? usual : "take " + join_as_prose(moves));
  }
  auto newer = problem;
  newer.target.driver = {};
  if (problem.target.driver.known() && search.solve(newer)) {
    for (const auto& release : search.catalog().cuda().releases) {
      newer.target.driver = release.driver;
      if (release.driver < problem.target.driver || !search.solve(newer)) continue;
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
  if (changes.empty() && !conflict.wishes.empty())
    changes.push_back(conflict.wishes.back().is_fixed
                          ? "use other hardware, or other software"
                          : "do without " + conflict.wishes.back().name);
  plan.nearest_change = join(changes, ", or ");
}

}  // namespace

void explain_conflict(Search& search, const Problem& problem, StackPlan& plan) {
  const auto conflict = smallest_conflict(search, problem);
  if (conflict.target.jetpack == nullptr) plan.reasons = reasons_over_cuda(search, conflict);
  if (plan.reasons.empty()) plan.reasons = reasons_by_example(search, conflict);
  suggest_change(search, problem, conflict, plan);
}

}  // namespace cudamedic
