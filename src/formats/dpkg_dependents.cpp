#include "formats/dpkg_dependents.hpp"

#include <set>

#include "formats/fields.hpp"
#include "util/ranges.hpp"

namespace cudamedic::formats {
namespace {

struct DpkgRelations {
  std::string name;
  Strings provides;  // Its own name too.
  Strings depends;   // Each is a list of alternatives, such as "a (>= 1) | b:any".
};

std::string_view related_name(std::string_view relation) {
  relation = trim(relation);
  return relation.substr(0, relation.find_first_of(" (:"));
}

std::vector<DpkgRelations> read_dpkg_relations(std::string_view status) {
  std::vector<DpkgRelations> packages;
  for (; !status.empty(); status = after(status, "\n\n")) {
    const auto paragraph = before(status, "\n\n");
    if (matches_any(field(paragraph, "Status"), {"", "* config-files", "* not-installed"}))
      continue;
    auto& package = packages.emplace_back(DpkgRelations{field(paragraph, "Package")});
    const auto provided = package.name + "," + field(paragraph, "Provides");
    for (const auto name : words(provided, ",")) package.provides.emplace_back(related_name(name));
    package.depends =
        to_strings(words(field(paragraph, "Depends") + "," + field(paragraph, "Pre-Depends"), ","));
  }
  return packages;
}

}  // namespace

Strings dpkg_dependents(std::string_view status, const Strings& names) {
  const auto packages = read_dpkg_relations(status);
  Strings dependents;
  const auto is_removed = [&](const DpkgRelations& package) {
    return has(names, package.name) || has(dependents, package.name);
  };
  for (bool has_grown = true; has_grown;) {
    std::set<std::string_view> lost;
    std::set<std::string_view> kept;
    for (const auto& package : packages)
      (is_removed(package) ? lost : kept).insert(package.provides.begin(), package.provides.end());
    const auto is_broken = [&](const std::string& dependency) {
      const auto choices = words(dependency, "|");
      return any(choices, [&](auto choice) { return lost.contains(related_name(choice)); }) &&
             !any(choices, [&](auto choice) {
               return kept.contains(related_name(choice)) && !contains(choice, "(");
             });
    };
    const auto count = dependents.size();
    for (const auto& package : packages) {
      if (!is_removed(package) && any(package.depends, is_broken))
        dependents.push_back(package.name);
    }
    has_grown = dependents.size() > count;
  }
  return dependents;
}

}  // namespace cudamedic::formats
