#include "diagnose/steps.hpp"

#include <fmt/format.h>

#include "catalog/library_names.hpp"
#include "diagnose/advice.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic {
namespace {

Fix drop_from_variable(const Case& c, const std::string& name, const std::string& unwanted) {
  const auto dropped = c.entries_for(name, unwanted);
  auto kept = to_strings(words(c.machine.value_of(name), name == via::kPreload ? ": " : ":;"));
  std::erase_if(kept, [&](const auto& entry) { return has(dropped, entry); });
  Step step((kept.empty() ? unset_step(name) : export_step(name, join(kept, ":"))).text);
  for (const auto& entry : dropped) step.actions.push_back({Action::Kind::drop, {name, entry}});
  return {fmt::format("take {} out of {}{}", dropped.empty() ? unwanted : dropped[0], name,
                      and_correct(c, name, unwanted)),
          {step}};
}

// The patterns of the files that go together with `path`. Other major versions in the folder are
// no part of the trouble.
Strings library_patterns(const std::string& path, const LibraryFamily& family,
                         const Library* library) {
  const auto major_part = version_in_name(path).first(1);
  Strings patterns;
  for (const auto& stem : family.files) {
    patterns.push_back(major_part.known() ? fmt::format("{}.so.{}*", stem, major_part)
                                          : stem + ".so*");
    if (major_part.known() && library != nullptr && library->is_linkable)
      patterns.push_back(stem + ".so");
  }
  return patterns;
}

// ldconfig relinks by soname, so a renamed file that stays in the folder would come back.
Fix set_files_aside(const Case& c, const std::string& folder, const Strings& patterns,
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
          {{as_root(c, "mkdir -p " + aside), actions},
           Step(as_root(c, command), actions)
               .with_side_effect("every program that uses this copy then gets the next one on the "
                                 "loader's path"),
           refresh_step(c)}};
}

Fix leave_to_its_package(const std::string& path, const std::string& package) {
  return {fmt::format("upgrade {}, or put a newer copy before {} in LD_LIBRARY_PATH",
                      package.empty() ? "the package that provides it" : package, path)};
}

// Only the stray file itself goes, since the working driver may be in the same folder. ldconfig
// then mends or drops the link.
Fix set_driver_library_aside(const Case& c, const DriverLibrary& stray) {
  if (!stray.package.empty()) return leave_to_its_package(stray.path, stray.package);
  return set_files_aside(c, parent_path(stray.real_path), {file_name(stray.real_path)}, false);
}

Fix unlist_folder(const Case& c, const std::string& folder, bool is_automatic) {
  Step search("grep -rl " + shell_word(file_name(folder)) + " /etc/ld.so.conf /etc/ld.so.conf.d");
  if (is_automatic) search.actions = {{Action::Kind::unlist, {folder}}};
  search.side_effect = "every other library in that folder leaves the loader's cache too";
  return {"remove " + folder + " from the file that this lists, then refresh the loader's cache",
          {search, refresh_step(c)}};
}

// Whether the system or a toolkit keeps its libraries there.
bool is_shared_folder(const Case& c, const std::string& folder) {
  return matches_any(folder, {"/lib", "/lib64", "/usr/lib", "/usr/lib64", "*/lib/*-linux-gnu"}) ||
         any(c.machine.toolkits,
             [&](const Toolkit& toolkit) { return is_within(folder, toolkit.path); }) ||
         folder.starts_with("/usr/local/cuda");
}

std::string where_needed(const Case& c, const std::string& path, const std::string& command) {
  return is_in_wheel(path) ? command : as_root(c, command);
}

}  // namespace

Step export_step(const std::string& name, const std::string& value) {
  return {fmt::format("export {}={}", name, shell_word(value)),
          {{Action::Kind::set, {name, value}}}};
}

Step unset_step(const std::string& name) {
  return {"unset " + name, {{Action::Kind::unset, {name}}}};
}

Step prepend_step(const std::string& name, const std::string& folder) {
  // A stray colon would put the working folder on the path.
  const auto rest = name == "PATH" ? ":\"$PATH\"" : fmt::format("\"${{{0}:+:${0}}}\"", name);
  return {export_step(name, folder).text + rest, {{Action::Kind::prepend, {name, folder}}}};
}

std::string and_correct(const Case& c, const std::string& name, const std::string& entry) {
  const auto place = c.origin(name, entry);
  return place.empty() ? "" : ", and correct " + place;
}

Step link_step(const Case& c, const std::string& path, const std::string& target) {
  return {where_needed(c, path, fmt::format("ln -sfn {} {}", shell_word(target), shell_word(path))),
          {{Action::Kind::link, {path, target}}}};
}

Step move_step(const Case& c, const std::string& path, const std::string& new_path) {
  return {where_needed(c, path, fmt::format("mv {} {}", shell_word(path), shell_word(new_path))),
          {{Action::Kind::move, {path, new_path}}}};
}

Step refresh_step(const Case& c) { return {as_root(c, "ldconfig"), {{Action::Kind::refresh}}}; }

Fix let_everyone_read(const Case& c, const Strings& paths) {
  const Step step(as_root(c, "chmod a+r " + shell_words(paths)), {{Action::Kind::readable, paths}});
  return {"let every user read it",
          {step.with_side_effect("only these files change, and none becomes writable")}};
}

Fix start_clean(const std::string& build_folder) {
  const auto old = build_folder + ".old";
  return {"start from a clean build folder",
          {{fmt::format("mv {} {}", shell_word(build_folder), shell_word(old)),
            {{Action::Kind::move, {build_folder, old}}}}}};
}

Fix stop_loading(const Case& c, const std::string& path, const std::string& rule) {
  const auto folder = parent_path(path);
  if (rule == via::kLibraryPath || rule == via::kPreload)
    return drop_from_variable(c, rule, rule == via::kPreload ? path : folder);
  if (rule == via::kPreloadFile) return {"remove it from /etc/ld.so.preload", {}};
  // Nothing else needs such a folder, so it can go without a person's look.
  if (folder.ends_with("/stubs") || contains(file_name(folder), "compat") ||
      contains(folder, "/compat/"))
    return unlist_folder(c, folder, true);
  for (const auto& stray : {c.machine.driver.cuda, c.machine.driver.nvml}) {
    if (stray && stray->path == path) return set_driver_library_aside(c, *stray);
  }
  // Only cuDNN, TensorRT and NCCL are copied about by hand. Any other file is a part of something.
  const auto* family = family_of_file(c.catalog, file_name(path));
  if (family == nullptr || !family->stands_alone()) return leave_to_its_package(path, "");
  std::vector<const Library*> copies;
  for (const auto& item : c.machine.libraries) {
    const bool is_here =
        parent_path(item.path) == folder || "/usr" + folder == parent_path(item.path);
    if (item.name == family->name && is_here && !item.version().differs(version_in_name(path), 1))
      copies.push_back(&item);
  }
  std::ranges::sort(copies, sorts_before, &Library::library_version);
  if (copies.size() > 1 && !copies.back()->is_active) {
    return {"point the link at the newer file in the same folder",
            {link_step(c, join_path(folder, copies.back()->soname), file_name(copies.back()->path)),
             refresh_step(c)}};
  }
  const auto* library = copies.empty() ? nullptr : copies.back();
  if (library == nullptr || library->owner.manager == "nobody")
    return set_files_aside(c, folder, library_patterns(path, *family, library), true);
  return is_shared_folder(c, folder) ? leave_to_its_package(path, library->owner.package)
                                     : unlist_folder(c, folder, false);
}

}  // namespace cudamedic
