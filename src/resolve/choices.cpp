#include "resolve/choices.hpp"

#include <fmt/format.h>

#include "catalog/compatibility.hpp"

namespace cudamedic {
namespace {

// What made the search take `option` although a newer one would have done.
std::string preference_for(const Option& option, const Solution& solution, const Problem& problem,
                           const Catalog& catalog) {
  for (const auto& other : solution) {
    const auto preferred = other.release->preferred(option.name);
    if (preferred.size() > 1 && !option.version.differs(preferred, 2))
      return fmt::format("{}{} {} was built with it", other.is_installed ? "the installed " : "",
                         component_title(catalog, other.name), other.version);
  }
  if (option.name == "torch" && option.built_with() == chosen(solution, "cuda")->version)
    return "the newest that is built with CUDA " + option.built_with().text();
  if (option.name != "cuda") return "";
  if (has(problem.toolkits, option.version)) return "it is installed already";
  const auto* own = release_of_driver(catalog, problem.target.driver);
  if (own == nullptr) return "";
  return option.version > own->version
             ? fmt::format("the nearest to driver {}'s own CUDA {}", problem.target.driver,
                           own->version)
             : fmt::format("the newest that driver {} supports in full, PTX included",
                           problem.target.driver);
}

// What stands in the way of a newer option; empty when nothing does directly.
std::string obstacle_to(const Option& newer, const Solution& solution, const Problem& problem,
                        const Catalog& catalog) {
  auto why = objection(newer, problem.target, catalog);
  const auto* rival = first_where(solution, [&](const Option& other) {
    // What only follows from the choice is no reason for it.
    const bool follows =
        catalog.sources().component(other.name)->follows == newer.name &&
        !any(problem.wishes, [&](const Wish& wish) { return wish.name == other.name; });
    return other.name != newer.name && !follows && !agree(newer, other);
  });
  if (why.empty() && rival != nullptr) why = disagreement(newer, *rival, catalog);
  const bool is_lacking = any(problem.excluded, [&](const Exclusion& exclusion) {
    return exclusion.name == newer.name && !exclusion.version.differs(newer.version, 2);
  });
  return why.empty() && is_lacking ? "the source has no newer one that fits" : why;
}

}  // namespace

std::string reason_for(const Option& option, const Solution& solution, const Problem& problem,
                       Search& search) {
  const auto& catalog = search.catalog();
  if (option.is_installed) return "it is installed already";
  if (const auto* jetpack = problem.target.jetpack; jetpack != nullptr && option.name != "python") {
    const bool is_own = option.name != "cuda" || option.version == jetpack->cuda;
    return is_own ? "part of JetPack " + jetpack->version : "as asked";
  }
  const auto* wish = first_where(problem.wishes, [&](const Wish& item) {
    return item.name == option.name && !item.versions.empty() && !item.is_fixed;
  });
  const auto options = search.wished(problem, option.name);
  const Option* next = nullptr;
  for (const auto& other : options) {
    if (!(other.version > option.version)) continue;
    // Of one version's builds, that for the chosen CUDA has the telling reason.
    const bool is_nearer =
        next == nullptr || other.version < next->version ||
        (other.version == next->version && agree(other, *chosen(solution, "cuda")));
    if (is_nearer) next = &other;
  }
  if (const auto* leader = chosen(solution, catalog.sources().component(option.name)->follows);
      leader != nullptr && wish == nullptr)
    return fmt::format("it goes with {} {}", leader->name, leader->version);
  if (next == nullptr && wish == nullptr) return "the newest known";
  if (next == nullptr) {
    const bool is_exact =
        !any(options, [&](const Option& other) { return other.version != option.version; });
    return (wish->origin.empty() ? "as asked" : "as " + wish->origin + " has it") +
           (is_exact ? "" : ", and the newest such");
  }
  auto why = obstacle_to(*next, solution, problem, catalog);
  if (const auto preference = preference_for(option, solution, problem, catalog);
      why.empty() || contains(preference, "built with it"))
    why = preference;
  return why.empty() ? "the newest that goes with the rest" : why;
}

}  // namespace cudamedic
