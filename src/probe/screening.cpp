#include "probe/screening.hpp"

#include "formats/fields.hpp"
#include "util/path.hpp"

namespace cudamedic::probe {
namespace {

std::set<std::string> required_names(os::Reader& reader,
                                     const std::vector<Distribution>& distributions) {
  std::set<std::string> names;
  for (const auto& distribution : distributions) {
    if (distribution.metadata_folder.empty()) continue;
    const auto metadata = reader.text(distribution.metadata_folder + "/METADATA", 1U << 16U);
    // Parsing thousands of whole requirements would take as long as loading torch.
    for (const auto line : formats::field_values(before(metadata, "\n\n"), "Requires-Dist")) {
      auto name = normal_distribution_name(line.substr(0, line.find_first_of(" ;([<>=!~@")));
      if (name != distribution.name) names.insert(std::move(name));
    }
  }
  return names;
}

}  // namespace

bool is_part_of(const Distribution& distribution, const Component& framework) {
  return !framework.folder.empty() &&
         ((distribution.version.empty() && distribution.provides_folder(framework.folder)) ||
          matches_any(distribution.name, framework.distributions));
}

bool holds_only_libraries(const Distribution& distribution) {
  const auto is_module = [](const std::string& path) {
    return matches_any(file_name(path), {"*.cpython-*", "*.abi3.so"});
  };
  if (distribution.name.starts_with("nvidia-")) return !any(distribution.shared_objects, is_module);
  return matches_any(distribution.name, {"nvidia", "tensorrt*", "jax*"});
}

const Component* lister_of(const Catalog& catalog, const Distribution& distribution) {
  if (distribution.version.empty()) return nullptr;
  return first_where(catalog.components(), [&](const Component& component) {
    return matches_any(distribution.name, component.listed);
  });
}

std::vector<EntryPoint> own_entry_points(SurveyState& survey, const Distribution& distribution) {
  if (distribution.shared_objects.empty() || holds_only_libraries(distribution)) return {};
  // A program's parts hold its own code, and NVIDIA's wheels have just shown their modules.
  const auto* lister = lister_of(survey.catalog, distribution);
  if (lister != nullptr && !lister->is_program() && !distribution.name.starts_with("nvidia-"))
    return {};
  return find_entry_points(survey, distribution.shared_objects, Scan::gpu_code);
}

Screening screen_distributions(SurveyState& survey) {
  Screening found;
  for (std::size_t index = 0; index < survey.distributions.size(); ++index) {
    const auto& distribution = survey.distributions[index];
    const auto owns_it = [&](const Component& item) { return is_part_of(distribution, item); };
    if (distribution.shared_objects.empty() || any(survey.catalog.components(), owns_it)) continue;
    found.entry_points[index] = own_entry_points(survey, distribution);
    survey.drop_package_pages();
  }
  if (any(found.entry_points, [](const auto& item) { return !item.second.empty(); }))
    found.required = required_names(survey.reader, survey.distributions);
  return found;
}

}  // namespace cudamedic::probe
