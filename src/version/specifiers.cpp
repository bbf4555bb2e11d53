// PEP 440's version specifiers. version.hpp declares these functions.

#include <algorithm>

#include "version/package_version.hpp"
#include "version/version.hpp"

namespace cudamedic::inline version {
namespace {

// One clause, such as ">=2.1" or "==2.4.*".
struct Clause {
  std::string_view relation, bound;
  bool is_prefix = false;

  explicit Clause(std::string_view text)
      : relation(text.substr(0, text.find_first_not_of("<>=!~"))),
        bound(trim(text.substr(relation.size()))),
        is_prefix(bound.ends_with('*')) {}

  // The bound, if PEP 440 allows it after this relation.
  [[nodiscard]] std::optional<PackageVersion> valid_bound() const {
    const auto text = bound.substr(0, bound.size() - (bound.ends_with(".*") ? 2 : 0));
    auto version = trim(text) == text ? PackageVersion::parse(text) : std::nullopt;
    if (!version) return std::nullopt;
    const bool is_release = !version->is_prerelease() && !version->post && version->local.empty();
    if (relation == "==" || relation == "!=")
      return is_release || !is_prefix ? version : std::nullopt;
    const bool is_ordering = relation == "<" || relation == "<=" || relation == ">" ||
                             relation == ">=" || (relation == "~=" && version->release.size() > 1);
    return is_ordering && !is_prefix && version->local.empty() ? version : std::nullopt;
  }
};

template <typename Test>
bool all_clauses(std::string_view specifiers, Test test) {
  for (auto rest = specifiers; !rest.empty(); rest = after(rest, ",")) {
    const auto text = trim(before(rest, ","));
    if (!text.empty() && !test(Clause(text))) return false;
  }
  return true;
}

bool release_meets(const Version& version, const Clause& clause) {
  const Version bound(clause.bound.substr(clause.bound.starts_with('v') ? 1 : 0));
  if (!version.known() || !bound.known()) return true;
  const auto relation = clause.relation;
  if (relation == ">=") return version >= bound;
  if (relation == "<=") return version <= bound;
  if (relation == ">") return version > bound;
  if (relation == "<") return version < bound;
  if (relation == "~=") return version >= bound && !version.differs(bound, bound.size() - 1);
  if (relation != "==" && relation != "===" && relation != "!=") return true;
  const bool is_same = clause.is_prefix ? version.starts_with(bound) : version == bound;
  return is_same == (relation != "!=");
}

bool package_meets(PackageVersion version, const Clause& clause, const PackageVersion& bound) {
  const auto relation = clause.relation;
  const bool is_same_release =
      version.shares_release(bound, std::max(version.release.size(), bound.release.size()));
  // "<2.0" leaves out 2.0rc1, and ">2.0" leaves out 2.0.post1 and 2.0+cu121.
  if (relation == "<")
    return version < bound &&
           !(is_same_release && version.is_prerelease() && !bound.is_prerelease());
  if (relation == ">")
    return version > bound &&
           !(is_same_release && ((version.post && !bound.post) || !version.local.empty()));
  if (bound.local.empty()) version.local.clear();
  if (relation == ">=") return version >= bound;
  if (relation == "<=") return version <= bound;
  if (relation == "~=")
    return version >= bound && version.shares_release(bound, bound.release.size() - 1);
  const bool is_same =
      clause.is_prefix ? version.shares_release(bound, bound.release.size()) : version == bound;
  return is_same == (relation == "==");
}

}  // namespace

bool satisfies(const Version& version, std::string_view specifiers) {
  return all_clauses(specifiers,
                     [&](const Clause& clause) { return release_meets(version, clause); });
}

bool satisfies(std::string_view version, std::string_view specifiers) {
  const auto parsed = PackageVersion::parse(version);
  return all_clauses(specifiers, [&](const Clause& clause) {
    if (clause.relation == "===")
      return (parsed ? parsed->text() : lower_case(version)) == lower_case(clause.bound);
    const auto bound = clause.valid_bound();
    return parsed && bound ? package_meets(*parsed, clause, *bound)
                           : release_meets(Version(version), clause);
  });
}

bool are_valid_specifiers(std::string_view specifiers) {
  return all_clauses(specifiers, [](const Clause& clause) {
    return clause.relation == "===" ? clause.bound.find_first_of(" \t;)") == std::string_view::npos
                                    : clause.valid_bound().has_value();
  });
}

bool names_one_version(std::string_view specifiers) {
  return specifiers.starts_with("==") && !contains(specifiers, ",");
}

}  // namespace cudamedic::inline version
