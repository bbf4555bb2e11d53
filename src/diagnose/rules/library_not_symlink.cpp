#include "diagnose/rules.hpp"

namespace cudamedic::diagnose {
namespace {

// The newer installation that the copy would win over even once it is a link, or null.
const Library* hidden_by(const Case& c, const CopiedLink& copy) {
  const auto folder = parent_path(copy.path);
  const auto& listed = c.machine.ldconfig_folders;
  const auto place = [&](const std::string& path) { return std::ranges::find(listed, path); };
  const bool is_cached = any(c.machine.libraries, [&](const Library& own) {
    return own.is_active && own.soname == file_name(copy.path) && parent_path(own.path) == folder &&
           own.via != via::kLibraryPath;
  });
  return first_where(c.machine.libraries, [&](const Library& other) {
    const auto other_folder = parent_path(other.path);
    const bool is_newer = other.library_version > version_in_name(copy.original) &&
                          !(copy.version >= other.library_version);
    if (other.soname != file_name(copy.path) || other_folder == folder || !is_newer ||
        !other.finds_its_needs)
      return false;
    return (is_cached && !other.via.empty()) ||
           (place(folder) < place(other_folder) && place(other_folder) != listed.end());
  });
}

ShellLines relink(const Case& c, const CopiedLink& copy) {
  ShellLines commands;
  auto original = copy.original;
  // The copy may be the only file of a newer version.
  if (copy.version.first(3) > version_in_name(original).first(3) && copy.version.size() > 2) {
    original = fmt::format("{}.so.{}", before(copy.path, ".so."), copy.version);
    commands.push_back(packaging::move_line(c.machine, copy.path, original));
  }
  const auto replace_copy = [&](const std::string& path, const std::string& target) {
    commands.push_back(
        packaging::link_line(c.machine, path, file_name(target))
            .with_side_effect("ln deletes the copies; `cudamedic fix` keeps them in " +
                              std::string(kAsideFolder) + "/"));
  };
  replace_copy(copy.path, original);
  for (const auto& other : copy.other_copies) replace_copy(other, copy.path);
  return commands;
}

}  // namespace

void check_library_not_symlink(const Case& c, Report& report) {
  Strings folders;
  for (const auto& copy : c.machine.copied_links) add_once(folders, parent_path(copy.path));
  for (const auto& folder : folders) {
    // Wheels cannot hold links at all.
    if (is_in_wheel(folder + "/")) continue;
    Remedy remedy{"turn the copies back into links"};
    Sentences evidence;
    bool is_seen = false;
    const CopiedLink* hiding = nullptr;
    for (const auto& copy : c.machine.copied_links) {
      if (parent_path(copy.path) != folder) continue;
      evidence.push_back(
          {"{path} should be a link to {library}", copy.path, file_name(copy.original)});
      is_seen = is_seen || copy.is_seen_by_ldconfig;
      append(remedy.commands, relink(c, copy));
      if (hidden_by(c, copy) != nullptr) hiding = &copy;
    }
    remedy.commands.push_back(packaging::refresh_line(c.machine));
    if (hiding != nullptr) {
      evidence.emplace_back(
          "relinking would silence ldconfig, but this old copy would still hide the newer one");
      remedy = stop_loading(c, hiding->path, std::string(via::kCache));
      const auto& newer = *hidden_by(c, *hiding);
      if (newer.via.empty() && file_name(newer.path) != newer.soname)
        remedy.commands.insert(
            remedy.commands.begin(),
            packaging::link_line(c.machine, join_path(parent_path(newer.path), newer.soname),
                                 file_name(newer.path)));
    }
    // Outside ldconfig's folders, copies only waste space.
    report.add(about_machine(), is_seen ? Severity::warning : Severity::note,
               {"libraries in {path} were copied with their links turned into files", folder},
               evidence, remedy);
  }
}

}  // namespace cudamedic::diagnose
