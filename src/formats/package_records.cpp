#include "formats/package_records.hpp"

#include <algorithm>

#include "formats/fields.hpp"
#include "util/ranges.hpp"

namespace cudamedic::formats {

std::vector<DpkgRecord> read_dpkg_status(std::string_view status, const Strings& patterns) {
  std::vector<DpkgRecord> records;
  constexpr std::string_view kName = "Package:";
  for (auto at = status.find(kName); at != std::string_view::npos;
       at = status.find(kName, at + 1)) {
    const auto rest = status.substr(at + kName.size());
    const auto name = trim(before(rest, "\n"));
    if ((at > 0 && status[at - 1] != '\n') || !matches_any(name, patterns)) continue;
    const auto paragraph = before(rest, "\n\n");
    const auto states = field(paragraph, "Status");
    const auto state = states.substr(states.rfind(' ') + 1);
    if (state == "config-files" || state == "not-installed") continue;
    const auto version = field(paragraph, "Version");
    records.push_back({.name = std::string(name),
                       .version = version.substr(version.find(':') + 1),
                       .architecture = field(paragraph, "Architecture"),
                       .state = state});
  }
  return records;
}

CondaRecord read_conda_file_name(std::string_view name) {
  if (!name.ends_with(".json")) return {};
  auto parts = to_strings(split(name.substr(0, name.size() - 5), "-"));
  if (parts.size() < 3) return {};
  CondaRecord record{.version = parts[parts.size() - 2], .build = parts.back()};
  parts.resize(parts.size() - 2);
  record.name = join(parts, "-");
  return record;
}

Strings read_conda_dependencies(std::string_view json) {
  return to_strings(quoted_strings(before(after(after(json, "\"depends\""), "["), "]")));
}

std::vector<PackageRequirement> read_requires_dist(std::string_view metadata) {
  std::vector<PackageRequirement> requirements;
  for (const auto line : field_values(before(metadata, "\n\n"), "Requires-Dist")) {
    if (auto requirement = PackageRequirement::parse(line))
      requirements.push_back(std::move(*requirement));
  }
  return requirements;
}

std::string_view record_path(std::string_view line) {
  // CSV quotes a path that holds a comma.
  return line.starts_with('"') ? before(line.substr(1), "\"") : line.substr(0, line.find(','));
}

WheelFiles read_wheel_record(std::string_view record) {
  WheelFiles files;
  std::string_view last_top;
  for (const auto line : split(record, "\n")) {
    const auto path = record_path(line);
    const auto top = path.substr(0, path.find('/'));
    if (top != last_top && top != "..") add_once(files.top_level, std::string(top));
    last_top = top;
    if (path.ends_with(".h") || path.ends_with(".py") || path.ends_with(".pyc")) continue;
    const auto name = path.substr(path.rfind('/') + 1);
    if (name.ends_with(".so") || contains(name, ".so.")) files.shared_objects.emplace_back(path);
  }
  return files;
}

}  // namespace cudamedic::formats
