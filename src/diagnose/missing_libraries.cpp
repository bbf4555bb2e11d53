#include "diagnose/missing_libraries.hpp"

#include <fmt/format.h>

#include "catalog/library_names.hpp"
#include "diagnose/advice.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic {
namespace {

Fix supply_library(const Case& c, const Package* user, const LoadedLibrary& library) {
  if (library.defect == kExecutableStack)
    return {"upgrade the package that holds it, or clear the flag with patchelf 0.18 or later",
            {Step("patchelf --clear-execstack " + shell_word(library.path))
                 .with_side_effect("this edits the file in place, and so its hard links in conda's "
                                   "and uv's caches")}};
  if (const auto* barred = first_where(
          library.others, [](const auto& copy) { return contains(copy.defect, "denied"); })) {
    return let_everyone_read(c, {barred->path});
  }
  const auto* family = family_of_file(c.catalog, library.name);
  const auto linked_cuda = cuda_of_soname(c.catalog, library.name);
  const bool is_extension = user != nullptr && (user->installer == "luarocks" ||
                                                any(user->binaries, &Binary::uses_torch));
  if (is_extension && (c.torch == nullptr || linked_cuda.differs(c.torch->cuda, 1)))
    return rebuild(c, *user);
  if (user != nullptr && user->framework == "tensorflow" &&
      Version(user->version) >= Version("2.14") && !c.machine.platform.jetson) {
    return {"install TensorFlow's own CUDA libraries",
            {pip(c, "install", shell_word("tensorflow[and-cuda]==" + user->version))}};
  }
  if (family != nullptr) {
    const auto cuda = user != nullptr && !user->cuda.differs(linked_cuda, 1)
                          ? user->cuda.or_else(linked_cuda)
                          : linked_cuda;
    const bool is_pinned = user != nullptr && family->name == "cudnn" &&
                           !user->cudnn.differs(version_in_name(library.name), 1);
    return install_library(
        c, *family, user, cuda.or_else(c.wanted_cuda()),
        (is_pinned ? user->cudnn : Version()).or_else(version_in_name(library.name)));
  }
  if (user == nullptr) return {"install the package that provides " + library.name};
  return reinstall(c, *user);
}

// Joins installations that differ only in their last word.
void add_supply_command(Steps& commands, const Step& command) {
  const auto stem = command.text.substr(0, command.text.rfind(' ') + 1);
  const auto package = command.text.substr(stem.size());
  auto* same = first_where(commands, [&](const Step& other) {
    return contains(stem, " install ") && !contains(stem, "--index-url") &&
           other.text.starts_with(stem) && other.side_effect == command.side_effect;
  });
  if (same == nullptr) {
    add_once(commands, command);
  } else if (!has(words(same->text), package)) {
    same->text += " " + package;
    for (auto& action : same->actions) action.arguments.back() += " " + package;
  }
}

// torch and JAX look inside NVIDIA's wheels by themselves. Most others leave it to the loader.
std::string wheel_folder_to_expose(const Case& c, const Package* user, const LoadedLibrary& library,
                                   const Fix& fix) {
  const auto* family = family_of_file(c.catalog, library.name);
  if (user == nullptr || family == nullptr || !is_in_wheel(user->path) ||
      any(user->binaries, &Binary::uses_torch))
    return "";
  const auto finds_them = [&](const Framework& framework) {
    return framework.name == user->framework &&
           (framework.finds_wheels || framework.name == "torch");
  };
  const auto installs_it = [&](const Step& command) {
    return contains(command.text, family->wheel + "-cu");
  };
  if (any(c.catalog.frameworks().frameworks, finds_them) || !any(fix.commands, installs_it))
    return "";
  const auto folder = family->wheel.starts_with("nvidia-")
                          ? "nvidia/" + replace_all(after(family->wheel, "-"), "-", "_") + "/lib"
                          : "tensorrt_libs";
  return fmt::format("{}-packages/{}", before(user->path, "-packages"), folder);
}

Fix find_or_supply(const Case& c, const Package* user, const MissingLibraries& missing) {
  Fix fix;
  Strings folders;
  for (const auto* library : missing) {
    const auto* copy = library->path.empty() ? copy_off_the_path(*library) : nullptr;
    if (copy == nullptr) {
      const auto supply = supply_library(c, user, *library);
      const bool is_one_of_many =
          fix.summary.starts_with("install") && fix.summary != supply.summary;
      fix.summary = is_one_of_many ? "install the missing libraries" : supply.summary;
      for (const auto& command : supply.commands) add_supply_command(fix.commands, command);
      add_once(folders, wheel_folder_to_expose(c, user, *library, supply));
      continue;
    }
    const auto folder = parent_path(copy->path);
    const bool is_stale_cache = has(c.machine.ldconfig_folders, folder);
    if (fix.summary.empty())
      fix.summary = is_stale_cache ? "refresh the loader's cache"
                                   : "put the installed copy on the loader's path";
    if (is_stale_cache) add_once(fix.commands, refresh_step(c));
    if (!is_stale_cache) add_once(folders, folder);
  }
  std::erase(folders, "");
  if (!folders.empty()) fix.commands.push_back(prepend_step("LD_LIBRARY_PATH", join(folders, ":")));
  return fix;
}

}  // namespace

const OtherCopy* copy_off_the_path(const LoadedLibrary& library) {
  return first_where(library.others, [](const OtherCopy& copy) { return copy.via.empty(); });
}

void report_missing_libraries(const Case& c, Report& report, Severity severity,
                              const std::string& subject, const Package* user,
                              const MissingLibraries& missing) {
  Strings names;
  for (const auto* library : missing) add_once(names, library->name);
  const auto& first = *missing[0];
  Strings evidence;
  if (!first.defect.empty()) {
    evidence.push_back(fmt::format("{} is unusable: {}", first.path, first.defect));
  } else {
    const auto asker = first.needed_by.empty() || first.is_opened ? subject : first.needed_by;
    evidence.push_back(fmt::format("{} {} {}, which is in none of the loader's folders", asker,
                                   first.is_opened ? "opens" : "needs", first.name));
  }
  for (const auto& copy : first.others) {
    evidence.push_back(copy.defect.empty() ? "there is a copy at " + copy.path
                                           : copy.path + ": " + copy.defect);
  }
  const auto* family = family_of_file(c.catalog, first.name);
  for (const auto& other : c.machine.libraries) {
    if (family == nullptr || other.name != family->name ||
        !other.version().differs(version_in_name(first.name), 1))
      continue;
    evidence.push_back(fmt::format("{} is {} {}, another major version", other.path, family->title,
                                   other.version()));
  }
  report.add(severity, fmt::format("{} cannot load {}", subject, join_as_prose(names)), evidence,
             find_or_supply(c, user, missing), names[0]);
}

}  // namespace cudamedic
