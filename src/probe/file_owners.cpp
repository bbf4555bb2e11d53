#include "probe/file_owners.hpp"

#include <algorithm>

#include "os/rpm_database.hpp"
#include "util/path.hpp"

namespace cudamedic::probe {

const std::string& FileOwners::text_of(const std::string& list) {
  const auto [entry, is_new] = texts_.try_emplace(list);
  if (is_new) entry->second = "\n" + reader_.text(list) + "\n";
  return entry->second;
}

std::string FileOwners::dpkg_package_of(const std::string& path) {
  const auto name = "/" + file_name(path);
  // A list may name the file through a linked folder.
  const auto is_it = [&](std::string_view line) {
    return line.ends_with(name) &&
           join_path(reader_.real_path(parent_path(line)), name.substr(1)) == path;
  };
  for (const auto& list : reader_.glob("/var/lib/dpkg/info", "*.list")) {
    const auto& text = text_of(list);
    if (contains(text, name) && std::ranges::any_of(lines(text), is_it))
      return std::string(before(before(file_name(list), ".list"), ":"));
  }
  return "";
}

std::string FileOwners::list_with(const std::string& folder, const std::string& pattern,
                                  const std::string& entry) {
  for (const auto& list : reader_.glob(folder, pattern)) {
    if (contains(text_of(list), entry)) return list;
  }
  return "";
}

std::string FileOwners::package_of(const std::string& path) {
  if (auto package = dpkg_package_of(path); !package.empty()) return package;
  std::string list;
  for (auto folder = parent_path(path); folder.size() > 1 && list.empty();
       folder = parent_path(folder)) {
    const auto relative = path.substr(folder.size() + 1);
    if (folder.ends_with("-packages"))
      list = parent_path(list_with(folder, "*.dist-info/RECORD", "\n" + relative + ","));
    if (list.empty()) list = list_with(folder, "conda-meta/*.json", '"' + relative + '"');
  }
  if (!list.empty()) return file_name(list.substr(0, list.rfind('.')));
  return os::has_rpm_database(reader_) ? os::rpm_owner(reader_, path).value_or("") : "";
}

}  // namespace cudamedic::probe
