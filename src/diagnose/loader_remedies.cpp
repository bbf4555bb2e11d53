#include "diagnose/loader_remedies.hpp"

#include <fmt/format.h>

#include "catalog/library_names.hpp"
#include "model/variable_origins.hpp"
#include "packaging/shell_lines.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::diagnose {
namespace {

Remedy drop_from_variable(const Case& c, const std::string& name, const std::string& unwanted) {
  const auto dropped = entries_for(c.machine, name, unwanted);
  auto kept = to_strings(words(c.machine.value_of(name), name == via::kPreload ? ": " : ":;"));
  std::erase_if(kept, [&](const auto& entry) { return has(dropped, entry); });
  ShellLine line(
      (kept.empty() ? packaging::unset_line(name) : packaging::export_line(name, join(kept, ":")))
          .text);
  for (const auto& entry : dropped) line.actions.push_back({Action::Kind::drop, {name, entry}});
  return {fmt::format("take {} out of {}{}", dropped.empty() ? unwanted : dropped[0], name,
                      and_correct(c.machine, name, unwanted)),
          {line}};
}

// The patterns of the files that go together with `path`. Other major versions in the folder are
// no part of the trouble.
Strings library_patterns(const std::string& path, const Component& component,
                         const Library* library) {
  const auto major_part = version_in_name(path).first(1);
  Strings patterns;
  for (const auto& stem : component.files) {
    patterns.push_back(major_part.known() ? fmt::format("{}.so.{}*", stem, major_part)
                                          : stem + ".so*");
    if (major_part.known() && library != nullptr && library->is_linkable)
      patterns.push_back(stem + ".so");
  }
  return patterns;
}

// ldconfig relinks by soname, so a renamed file that stays in the folder would come back.
Remedy set_files_aside(const Case& c, const std::string& folder, const Strings& patterns,
                       bool is_automatic) {
  Action action{Action::Kind::set_aside, {folder}};
  append(action.arguments, patterns);
  Strings tests;
  for (const auto& pattern : patterns) tests.push_back("-name " + shell_word(pattern));
  const auto aside = shell_word(join_path(folder, kAsideFolder));
  const auto command = fmt::format("find {}/ -maxdepth 1 '(' {} ')' -exec mv -t {} {{}} +",
                                   shell_word(folder), join(tests, " -o "), aside);
  const auto actions = is_automatic ? std::vector{action} : std::vector<Action>();
  return {"move the old files out of the loader's sight; renaming them is not enough",
          {{packaging::as_root(c.machine, "mkdir -p " + aside), actions},
           ShellLine(packaging::as_root(c.machine, command), actions)
               .with_side_effect("every program that uses this copy then gets the next one on the "
                                 "loader's path"),
           packaging::refresh_line(c.machine)}};
}

Remedy leave_to_its_package(const std::string& path, const std::string& package) {
  return {fmt::format("upgrade {}, or put a newer copy before {} in LD_LIBRARY_PATH",
                      package.empty() ? "the package that provides it" : package, path)};
}

// Only the stray file itself goes, since the working driver may be in the same folder. ldconfig
// then mends or drops the link.
Remedy set_driver_library_aside(const Case& c, const DriverLibrary& stray) {
  if (!stray.package.empty()) return leave_to_its_package(stray.path, stray.package);
  return set_files_aside(c, parent_path(stray.real_path), {file_name(stray.real_path)}, false);
}

Remedy unlist_folder(const Case& c, const std::string& folder, bool is_automatic) {
  ShellLine search("grep -rl " + shell_word(file_name(folder)) +
                   " /etc/ld.so.conf /etc/ld.so.conf.d");
  if (is_automatic) search.actions = {{Action::Kind::unlist, {folder}}};
  search.side_effect = "every other library in that folder leaves the loader's cache too";
  return {"remove " + folder + " from the file that this lists, then refresh the loader's cache",
          {search, packaging::refresh_line(c.machine)}};
}

// Whether the system or a toolkit keeps its libraries there.
bool is_shared_folder(const Case& c, const std::string& folder) {
  return matches_any(folder, {"/lib", "/lib64", "/usr/lib", "/usr/lib64", "*/lib/*-linux-gnu"}) ||
         any(c.machine.toolkits,
             [&](const Toolkit& toolkit) { return is_within(folder, toolkit.path); }) ||
         folder.starts_with("/usr/local/cuda");
}

}  // namespace

Remedy let_everyone_read(const Case& c, const Strings& paths) {
  const ShellLine line(packaging::as_root(c.machine, "chmod a+r " + shell_words(paths)),
                       {{Action::Kind::readable, paths}});
  return {"let every user read it",
          {line.with_side_effect("only these files change, and none becomes writable")}};
}

Remedy stop_loading(const Case& c, const std::string& path, const std::string& rule) {
  const auto folder = parent_path(path);
  if (rule == via::kLibraryPath || rule == via::kPreload)
    return drop_from_variable(c, rule, rule == via::kPreload ? path : folder);
  if (rule == via::kPreloadFile) return {"remove it from /etc/ld.so.preload", {}};
  // Nothing else needs such a folder, so `fix` may unlist it.
  if (folder.ends_with("/stubs") || contains(file_name(folder), "compat") ||
      contains(folder, "/compat/"))
    return unlist_folder(c, folder, true);
  for (const auto& stray : {c.machine.driver.cuda, c.machine.driver.nvml}) {
    if (stray && stray->path == path) return set_driver_library_aside(c, *stray);
  }
  // Only cuDNN, TensorRT and NCCL are copied about by hand. Any other file is a part of something.
  const auto* component = library_of_file(c.catalog, file_name(path));
  if (component == nullptr || !component->stands_alone()) return leave_to_its_package(path, "");
  std::vector<const Library*> copies;
  for (const auto& item : c.machine.libraries) {
    const bool is_here =
        parent_path(item.path) == folder || "/usr" + folder == parent_path(item.path);
    if (item.name == component->name && is_here &&
        !item.version().differs(version_in_name(path), 1))
      copies.push_back(&item);
  }
  std::ranges::sort(copies, sorts_before, &Library::library_version);
  if (copies.size() > 1 && !copies.back()->is_active) {
    return {"point the link at the newer file in the same folder",
            {packaging::link_line(c.machine, join_path(folder, copies.back()->soname),
                                  file_name(copies.back()->path)),
             packaging::refresh_line(c.machine)}};
  }
  const auto* library = copies.empty() ? nullptr : copies.back();
  if (library == nullptr || library->owner.manager == "nobody")
    return set_files_aside(c, folder, library_patterns(path, *component, library), true);
  return is_shared_folder(c, folder) ? leave_to_its_package(path, library->owner.package)
                                     : unlist_folder(c, folder, false);
}

}  // namespace cudamedic::diagnose
