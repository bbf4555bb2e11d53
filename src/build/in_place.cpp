#include "build/in_place.hpp"

#include "build/source_tree.hpp"
#include "os/command.hpp"
#include "os/files.hpp"
#include "os/reader.hpp"
#include "os/sha256.hpp"
#include "porting/source_text.hpp"
#include "store/unpacker.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"

namespace cudamedic::build {
namespace {

bool is_compiled_file(const std::string& path) {
  return matches_any(file_name(path), {"*.so", "*.so.[0-9]*"});
}

bool is_metadata(const std::string& path) {
  return matches_any(before(path, "/"), {"*.dist-info", "*.data"});
}

// The folder of the checkout, such as "" or "src/", below which most of this top-level package's
// Python files lie. Nothing when it holds none of them.
std::optional<std::string> root_of(std::string_view package, const Strings& in_wheel,
                                   const Strings& in_checkout) {
  std::multimap<std::string, const std::string*> by_name;
  for (const auto& path : in_checkout) by_name.emplace(file_name(path), &path);
  std::map<std::string, int> counts;
  for (const auto& file : in_wheel) {
    if (before(file, "/") != package || !file.ends_with(".py")) continue;
    for (auto [at, end] = by_name.equal_range(file_name(file)); at != end; ++at) {
      const auto& path = *at->second;
      if (("/" + path).ends_with("/" + file)) ++counts[path.substr(0, path.size() - file.size())];
    }
  }
  if (counts.empty()) return std::nullopt;
  const auto rank = [](const auto& entry) { return std::pair(-entry.second, entry.first.size()); };
  return std::ranges::min_element(counts, {}, rank)->first;
}

// The root of each top-level package or module. Those without Python files join the others.
Result<std::map<std::string, std::string>> roots_of(const Strings& in_wheel,
                                                    const std::string& checkout) {
  const auto listing = TRY(list_source(checkout, "", ""));
  std::map<std::string, std::string> roots;
  Strings rootless;
  for (const auto& file : in_wheel) {
    const std::string package(before(file, "/"));
    if (roots.contains(package) || has(rootless, package)) continue;
    if (const auto root = root_of(package, in_wheel, listing.files)) {
      roots[package] = *root;
    } else if (has(in_wheel, package + "/__init__.py")) {
      return fail(Error::Kind::refused,
                  "-e: its package {} comes from a folder of another name, which Python could not "
                  "import in place; build it without -e",
                  package);
    } else {
      rootless.push_back(package);
    }
  }
  const auto usual = roots.empty() ? "" : roots.begin()->second;
  for (const auto& package : rootless) roots[package] = usual;
  return roots;
}

// `folder` holds the metadata, and gains the .pth file.
Result<void> pack_pointer_wheel(const std::string& folder, const Strings& paths,
                                const std::string& wheel, const Pip& pip,
                                const os::Environment& environment) {
  const auto pointer = fmt::format("__editable__.{}.pth", before(file_name(wheel), "-"));
  TRY(os::save_file(join_path(folder, pointer), join(paths, "\n") + "\n"));
  std::string record;
  const auto files = os::files_below(folder);
  for (const auto& file : files) record += "\"" + file.substr(folder.size() + 1) + "\",,\n";
  for (const auto& file : files) {
    if (file.ends_with(".dist-info/RECORD")) TRY(os::save_file(file, record));
  }
  Strings command = {pip.python().path, "-m", "zipfile", "-c", wheel};
  for (const auto& name : os::names_in(folder)) command.push_back(join_path(folder, name));
  const auto end = TRY(os::run_captured(command, environment));
  return end.status == 0 ? Result<void>() : os::tool_failure("zipfile", end.errors);
}

// The lines that take one new file out of the checkout, with the folders that were made for it.
Result<Strings> undo_of(const std::string& path, const std::string& kept) {
  if (const auto target = os::live_reader().link_target(path); !target.empty())
    return Strings{shell_words({"ln", "-sfn", "--", target, path})};
  if (os::path_exists(path)) {
    TRY(os::copy_file_to(path, kept));
    return Strings{shell_words({"cp", "--remove-destination", "--", kept, path})};
  }
  Strings lines = {shell_words({"rm", "-f", "--", path})};
  for (auto folder = parent_path(path); !os::path_exists(folder); folder = parent_path(folder))
    lines.push_back(
        fmt::format("[ ! -d {0} ] || rmdir --ignore-fail-on-non-empty -- {0}", shell_word(folder)));
  return lines;
}

}  // namespace

Result<InPlaceInstall> prepare_in_place(const std::string& wheel, const std::string& checkout,
                                        const std::string& work, const std::string& keep,
                                        const Pip& pip, const os::Environment& environment) {
  if (contains(checkout, "\n"))
    return fail("-e: Python cannot be pointed at a path with a line break");
  InPlaceInstall install{.wheel = join_path(work, file_name(wheel)), .unpacked = work + "/built"};
  TRY(store::unpack_tree(wheel, store::kPlainTree, install.unpacked));
  const auto pointer = work + "/pointer";
  TRY(os::make_folders(pointer));
  for (const auto& name : os::names_in(install.unpacked)) {
    if (is_metadata(name))
      TRY(os::rename_path(join_path(install.unpacked, name), join_path(pointer, name)));
  }
  Strings in_wheel;
  for (const auto& path : os::files_below(install.unpacked))
    in_wheel.push_back(path.substr(install.unpacked.size() + 1));
  std::ranges::sort(in_wheel);

  const auto roots = TRY(roots_of(in_wheel, checkout));
  auto reader = os::live_reader();
  Strings paths;
  for (const auto& file : in_wheel) {
    const auto root = normal_path(join_path(checkout, roots.at(std::string(before(file, "/")))));
    add_once(paths, root);
    const auto path = join_path(root, file);
    // What differs from the wheel's copy, and is no source that a port may have changed, was built.
    const bool is_built = is_compiled_file(file) ||
                          (porting::kinds_by_name(file).empty() &&
                           os::sha256_of_file(path).value_or("") !=
                               os::sha256_of_file(join_path(install.unpacked, file)).value_or(""));
    if (os::path_exists(path) && !is_built) continue;
    if (os::folder_exists(path)) return fail(Error::Kind::refused, "-e: {} is a folder", path);
    if (!is_within(reader.future_real_path(parent_path(path)), checkout))
      return fail(Error::Kind::refused, "-e: {} lies outside the checkout, through a link", path);
    install.destinations[file] = path;
    append(install.undo_commands, TRY(undo_of(path, join_path(keep, file))));
  }
  TRY(pack_pointer_wheel(pointer, paths, install.wheel, pip, environment));
  return install;
}

Strings InPlaceInstall::locations_of(Strings files) const {
  for (auto& file : files) {
    if (destinations.contains(file)) file = destinations.at(file);
  }
  return files;
}

Result<void> place_files(const InPlaceInstall& install) {
  for (const auto& [file, path] : install.destinations) {
    // A running program may have the old file mapped, so it is replaced and not written over.
    TRY(os::remove_tree(path));
    TRY(os::copy_file_to(join_path(install.unpacked, file), path));
  }
  return {};
}

std::string shadowing_package(const Strings& modules, const std::string& checkout) {
  const auto* module = first_where(modules, [&](const std::string& name) {
    return contains(name, ".") &&
           os::path_exists(fmt::format("{}/{}/__init__.py", checkout, before(name, ".")));
  });
  return module == nullptr ? "" : std::string(before(*module, "."));
}

}  // namespace cudamedic::build
