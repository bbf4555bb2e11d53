#include "model/setup.hpp"

#include "util/path.hpp"

namespace cudamedic::inline model {

std::string portable_location(const std::string& location, const std::string& top) {
  const auto path =
      location.starts_with("file://") ? percent_decoded(location.substr(7)) : location;
  if (path.starts_with('/') && is_within(path, top)) return "." + path.substr(top.size());
  const auto fragment = after(location, "#");
  return public_url(before(before(location, "#"), "?")) +
         (fragment.empty() ? "" : "#" + std::string(fragment));
}

SetupPlan portable_plan(SetupPlan plan, const std::string& top) {
  for (auto& package : plan.packages) package.location = portable_location(package.location, top);
  for (auto& source : plan.sources) source.location = portable_location(source.location, top);
  for (auto& package : plan.conda_packages) package.url = portable_location(package.url, top);
  for (auto& index : plan.indexes) index = portable_location(index, top);
  for (auto& item : plan.left_out) item.name = portable_location(item.name, top);
  return plan;
}

}  // namespace cudamedic::inline model
