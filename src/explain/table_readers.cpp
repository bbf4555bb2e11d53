// Readers that look a fact up in a table.

#include <fmt/format.h>

#include "explain/readers.hpp"
#include "util/ranges.hpp"

namespace cudamedic::explain {

bool read_changed_api(Symptom& symptom, const Catalog& catalog) {
  const auto name = symptom.fact("symbol");
  const auto last_part = name.substr(name.find_last_of(":.") + 1);
  const auto change_of = [&](const std::string& wanted) {
    return first_where(catalog.apis(),
                       [&](const ApiChange& item) { return matches_any(wanted, item.names); });
  };
  const auto* change = change_of(name);
  if (change == nullptr && last_part != name) change = change_of(last_part);
  if (change == nullptr) return false;
  const bool is_removed = !change->last.empty();
  const auto& component = change->component;
  symptom.facts["component"] = component;
  symptom.facts[is_removed ? "last_version" : "first_version"] =
      is_removed ? change->last : change->first;
  symptom.causes = {change->cause};
  if (change->cause.empty())
    symptom.causes = {is_removed ? "source-incompatible" : "toolkit-too-old"};
  if (!is_removed) {
    symptom.message =
        fmt::format("the source uses {}, which came with {} {}", name, component, change->first);
    symptom.remedy = {fmt::format("use {} {} or newer, or an older release of the source",
                                  component, change->first)};
    return true;
  }
  symptom.message = fmt::format("the source uses {}, and {} {} was the last to have it", name,
                                component, change->last);
  symptom.remedy = {
      fmt::format("use a newer release of the source, or {} {} or older{}", component, change->last,
                  change->instead.empty() ? "" : "; to port it, use " + change->instead)};
  return true;
}

std::string status_name(const Facts& facts, const Catalog& catalog) {
  for (const auto& [interface, names] : catalog.statuses()) {
    const auto code = facts.find(interface + "_code");
    if (code != facts.end() && names.contains(code->second)) return names.at(code->second);
  }
  return "";
}

}  // namespace cudamedic::explain
