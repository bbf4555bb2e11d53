

#include "catalog/compatibility.hpp"
#include "resolve/resolution_writer.hpp"

namespace cudamedic::resolve {
namespace {

// The chosen component that was built with this version, or null.
const Candidate* built_with_it(const Candidate& candidate, const Candidates& chosen) {
  return first_where(chosen, [&](const Candidate& other) {
    const auto preferred = other.release->preferred(candidate.name);
    return preferred.size() > 1 && !candidate.version.differs(preferred, 2);
  });
}

// What made the search take `candidate` although a newer one would have done.
std::string preference_for(const Candidate& candidate, const Candidates& chosen,
                           const Constraints& constraints, const Catalog& catalog) {
  if (candidate.name == "torch" &&
      candidate.built_with() == find_candidate(chosen, "cuda")->version)
    return "the newest that is built with CUDA " + candidate.built_with().text();
  if (candidate.name != "cuda") return "";
  if (has(constraints.toolkits, candidate.version)) return "it is installed already";
  const auto* own = release_of_driver(catalog, constraints.target.driver);
  if (own == nullptr) return "";
  return candidate.version > own->version
             ? fmt::format("the nearest to driver {}'s own CUDA {}", constraints.target.driver,
                           own->version)
             : fmt::format("the newest that driver {} supports in full, PTX included",
                           constraints.target.driver);
}

// What stands in the way of a newer candidate; empty when nothing does directly.
std::string reason_against(const Candidate& newer, const Candidates& chosen,
                           const Constraints& constraints, const Catalog& catalog) {
  auto why = conflict_text(newer, constraints.target, catalog);
  const auto* conflicting = first_where(chosen, [&](const Candidate& other) {
    // What only follows from the choice is no reason for it.
    const bool follows = catalog.planned_component(other.name)->follows == newer.name &&
                         !has_named(constraints.requirements, other.name);
    return other.name != newer.name && !follows && !agree(newer, other);
  });
  if (why.empty() && conflicting != nullptr) why = disagreement(newer, *conflicting, catalog);
  const bool is_lacking = any(constraints.excluded, [&](const Exclusion& exclusion) {
    return exclusion.name == newer.name && !exclusion.version.differs(newer.version, 2);
  });
  return why.empty() && is_lacking ? "the source has no newer one that fits" : why;
}

}  // namespace

std::string reason_for(const Candidate& candidate, const Candidates& chosen,
                       const Constraints& constraints, Search& search) {
  const auto& catalog = search.catalog();
  if (candidate.is_installed) return "it is installed already";
  if (const auto* jetpack = constraints.target.jetpack;
      jetpack != nullptr && candidate.name != "python") {
    const bool is_own = candidate.name != "cuda" || candidate.version == jetpack->cuda;
    return is_own ? "part of JetPack " + jetpack->version : "as asked";
  }
  const auto* requirement = first_where(constraints.requirements, [&](const Requirement& item) {
    return item.name == candidate.name && !item.versions.empty() && !item.is_fixed;
  });
  const auto candidates = search.allowed(constraints, candidate.name);
  const Candidate* next = nullptr;
  for (const auto& other : candidates) {
    if (!(other.version > candidate.version)) continue;
    // Among one version's builds, the one for the chosen CUDA gives the relevant reason.
    const bool is_nearer =
        next == nullptr || other.version < next->version ||
        (other.version == next->version && agree(other, *find_candidate(chosen, "cuda")));
    if (is_nearer) next = &other;
  }
  if (const auto* leader =
          find_candidate(chosen, catalog.planned_component(candidate.name)->follows);
      leader != nullptr && requirement == nullptr)
    return fmt::format("it goes with {} {}", leader->name, leader->version);
  if (next == nullptr && requirement == nullptr) return "the newest known";
  if (next == nullptr) {
    const bool is_exact = !any(
        candidates, [&](const Candidate& other) { return other.version != candidate.version; });
    return (requirement->origin.empty() ? "as asked" : "as " + requirement->origin + " has it") +
           (is_exact ? "" : ", and the newest such");
  }
  if (const auto* user = built_with_it(candidate, chosen))
    return fmt::format("{}{} {} was built with it", user->is_installed ? "the installed " : "",
                       component_title(catalog, user->name), user->version);
  auto why = reason_against(*next, chosen, constraints, catalog);
  if (why.empty()) why = preference_for(candidate, chosen, constraints, catalog);
  return why.empty() ? "the newest that goes with the rest" : why;
}

}  // namespace cudamedic::resolve
