#include "model/variable_origins.hpp"

#include "util/path.hpp"

namespace cudamedic::inline model {

Strings entries_for(const Machine& machine, const std::string& name, const std::string& path) {
  Strings entries;
  const auto* variable = machine.variable(name);
  if (variable == nullptr) return entries;
  for (const auto& entry :
       to_strings(words(variable->value, name == via::kPreload ? ": " : ":;"))) {
    const auto real = variable->real_paths.find(entry);
    const bool is_same = normal_path(entry) == normal_path(path) ||
                         (real != variable->real_paths.end() && real->second == path);
    if (is_same || (name == via::kPreload && entry == file_name(path))) add_once(entries, entry);
  }
  return entries;
}

std::string origin_of(const Machine& machine, const std::string& name, const std::string& entry) {
  const auto* variable = machine.variable(name);
  if (variable == nullptr) return "";
  const auto* found = first_where(variable->origins, [&](const Origin& item) {
    return entry.empty() || has(entries_for(machine, name, entry), item.value);
  });
  return found == nullptr ? "" : fmt::format("{}:{}", found->file, found->line);
}

std::string and_correct(const Machine& machine, const std::string& name, const std::string& entry) {
  const auto place = origin_of(machine, name, entry);
  return place.empty() ? "" : ", and correct " + place;
}

}  // namespace cudamedic::inline model
