#include "formats/package_records.hpp"

#include <set>

#include "formats/bytes.hpp"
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
  for (auto rest = record; !rest.empty();) {
    const auto line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    const auto path = record_path(line);
    const auto top = path.substr(0, path.find('/'));
    if (top != last_top && top != ".." && !top.empty()) add_once(files.top_level, std::string(top));
    last_top = top;
    if (path.ends_with(".h") || path.ends_with(".py") || path.ends_with(".pyc")) continue;
    const auto name = path.substr(path.rfind('/') + 1);
    if (name.ends_with(".so") || contains(name, ".so.")) files.shared_objects.emplace_back(path);
  }
  return files;
}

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

std::string rpm_header_version(std::string_view header) {
  // Two counts, then entries of a tag, a type, an offset and a count, then their data.
  constexpr std::uint64_t kVersionTag = 1001;
  const auto number = [&](std::uint64_t at) { return big_endian(slice(header, at, 4)); };
  const auto data = 8 + (number(0) * 16);
  for (std::uint64_t at = 8; at < data && at < header.size(); at += 16) {
    if (number(at) == kVersionTag) return std::string(string_at(header, data + number(at + 8)));
  }
  return "";
}

}  // namespace cudamedic::formats
