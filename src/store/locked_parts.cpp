#include "store/locked_parts.hpp"

#include <fmt/format.h>

#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::store {

bool has_consistent_version(const Part& part) {
  const auto release = part.version.first(2).text();
  const auto is_of_another_release = [&](const Artifact& artifact) {
    const auto name = file_name(artifact.path);
    // Most of a toolkit's libraries, and a compiler's, are numbered apart from it.
    const bool bears_version =
        (part.name != "cuda" && part.name != "gcc") ||
        matches_any(name, {"*cuda[-_]nvcc*", "cuda[-_]cudart*", "nvidia_cuda_runtime*",
                           "cudatoolkit*", "g??_impl*"});
    return bears_version && !matches(name, "*[!0-9.]" + release + "[!0-9]*");
  };
  return part.source == part_source::kFile || !any(part.archives, is_of_another_release);
}

Result<void> check_locked_part(const Part& part, const Catalog& catalog) {
  const auto* component = catalog.planned_component(part.name);
  if (component == nullptr || component->name != part.name || component->licence.empty())
    return fail(part.name + " is not a component that can be installed");
  const auto* source = package_source(part.source);
  const auto is_plausible = [&](const Artifact& artifact) {
    // Only a given local repository has members.
    return source != nullptr && (artifact.members.empty() || part.source == part_source::kFile) &&
           source->could_supply(artifact, part, catalog);
  };
  if (const auto odd = std::ranges::find_if_not(part.archives, is_plausible);
      odd != part.archives.end())
    return fail(
        fmt::format("{} is not a part of {} from {}", odd->path, component->title, part.source));
  if (has_consistent_version(part)) return {};
  return fail(
      fmt::format("its archives for {} {} are of another release", component->title, part.version));
}

Result<void> verify_with_publisher(Part& part, const Version& cuda, SourceContext& context) {
  const auto* source = package_source(part.source);
  return source == nullptr ? not_available() : source->verify_locked(part, cuda, context);
}

}  // namespace cudamedic::store
