

#include "catalog/compatibility.hpp"
#include "resolve/request.hpp"

namespace cudamedic::resolve {
namespace {

// Whether the needs name it, or name something that brings it along.
bool is_needed(const std::string& name, const Request& needs, const Platform& platform,
               const Catalog& catalog) {
  const bool is_jetson = needs.jetpack != nullptr || platform.jetson;
  const auto brings_it = [&](const Requirement& requirement) {
    return requirement.name == name ||
           catalog.planned_component(name)->follows == requirement.name ||
           (is_framework(catalog, requirement.name) &&
            any(catalog.releases(requirement.name),
                [&](const Release& release) { return release.needs.contains(name); }));
  };
  return name == "cuda" || name == "gcc" || any(needs.requirements, brings_it) ||
         (is_jetson && (name == "cudnn" || name == "tensorrt"));
}

bool meets_need(const Requirement& locked, const Requirement& need) {
  // Python's spec is kept as it was written.
  if (locked.versions == need.versions && locked.cuda.text() == need.cuda.text()) return true;
  return (need.versions.empty() || (locked.versions.starts_with("==") &&
                                    satisfies(find_version(locked.versions, 1), need.versions))) &&
         !locked.cuda.differs(need.cuda, 2);
}

Result<void> check_parts(const Lock& lock, const Request& locked, const Catalog& catalog) {
  const auto* toolkit = locked.requirement("cuda");
  const auto cuda = toolkit == nullptr ? Version() : find_version(toolkit->versions, 1).first(2);
  Strings seen;
  for (const auto& part : lock.parts) {
    const auto* spec = locked.requirement(part.name);
    if (spec == nullptr || has(seen, part.name) || !spec->versions.starts_with("==") ||
        !satisfies(part.version, spec->versions) ||
        (cuda.known() && !build_serves(part.cuda, cuda)))
      return fail("its specs do not call for {} {}", part.name, part.version);
    seen.push_back(part.name);
  }
  for (const auto& spec : locked.requirements) {
    if (!catalog.planned_component(spec.name)->licence.empty() && !has(seen, spec.name))
      return fail("it has no archives for " + spec_text(spec));
  }
  return {};
}

}  // namespace

Result<void> hold_to_needs(const Lock& lock, const Request& needs, const Platform& platform,
                           const Catalog& catalog) {
  Request locked;
  for (const auto& spec : lock.specs) TRY(add_spec(locked, spec, "", platform, catalog));
  for (const auto& spec : locked.requirements) {
    if (!is_needed(spec.name, needs, platform, catalog))
      return fail("it has {}, which `needs` does not ask for", spec_text(spec));
    for (const auto& need : needs.requirements) {
      if (need.name == spec.name && need.name != "python" && !meets_need(spec, need))
        return fail("it has {}, but `needs` asks for {}", spec_text(spec), spec_text(need));
    }
  }
  for (const auto& need : needs.requirements) {
    // The machine's own gcc may do, and a Jetson's frameworks are never planned.
    const bool is_exempt = need.name == "gcc" || (is_framework(catalog, need.name) &&
                                                  (needs.jetpack != nullptr || platform.jetson));
    const auto* spec = locked.requirement(need.name);
    if (!is_exempt &&
        (spec == nullptr || (&need == needs.requirement("python") && !meets_need(*spec, need))))
      return fail("it lacks {}, which `needs` asks for", spec_text(need));
  }
  return check_parts(lock, locked, catalog);
}

}  // namespace cudamedic::resolve
