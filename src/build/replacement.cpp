#include "build/replacement.hpp"

#include "formats/package_records.hpp"
#include "os/command.hpp"
#include "os/files.hpp"
#include "os/reader.hpp"
#include "records/json_values.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"

namespace cudamedic::build {
namespace {

// The working folder may hold the package's source, which would be imported in its place.
constexpr const char* kImportCall =
    "import importlib, signal, sys; signal.alarm(600); sys.path[:] = filter(None, sys.path); "
    "[importlib.import_module(name) for name in sys.argv[1:]]";

// The files of an egg-style installation, which has no RECORD.
Strings legacy_files(const InstalledDistribution& distribution) {
  auto reader = os::live_reader();
  const auto& path = distribution.metadata;
  const auto site = parent_path(path);
  Strings files = os::files_below(path);
  append(files, {path, site + "/easy-install.pth"});
  for (const auto& name : to_strings(lines(reader.text(path + "/installed-files.txt"))))
    files.push_back(normal_path(join_path(path, name)));
  for (const auto& name :
       to_strings(words(reader.try_text(path + "/top_level.txt").value_or("")))) {
    append(files, os::files_below(join_path(site, name)));
    append(files, reader.glob(site, name + ".*"));
  }
  return files;
}

// A file may be a hard link into conda's or uv's cache, which must not be written through.
std::string copying_back(const std::string& copy, const std::string& prefix) {
  return shell_words({"cp", "-R", "--remove-destination", "--", copy + "/.", prefix + "/"});
}

// Copies its files into `keep`, and returns the line that puts them back.
Result<std::string> keep_distribution(const InstalledDistribution& distribution,
                                      const std::string& keep) {
  const auto record = os::live_reader().try_text(distribution.metadata + "/RECORD").value_or("");
  const auto site = parent_path(distribution.metadata);
  auto files = record.empty() ? legacy_files(distribution) : Strings();
  for (const auto line : lines(record))
    files.push_back(normal_path(join_path(site, formats::record_path(line))));
  // PREFIX/lib/python3.N/site-packages, with its programs in PREFIX/bin.
  const auto prefix = normal_path(site + "/../../..");
  const auto copy = fmt::format("{}/{}", keep, file_name(distribution.metadata));
  TRY(os::make_folders(copy));
  for (const auto& path : files) {
    if (is_within(path, prefix) && os::path_exists(path) && !os::folder_exists(path))
      TRY(os::copy_file_to(path, copy + "/" + path.substr(prefix.size())));
  }
  return copying_back(copy, prefix);
}

}  // namespace

Result<Replacement> prepare_wheel(const std::string& wheel, const Strings& more,
                                  const Recipe* recipe, const ProductCheck& check,
                                  const Downloads& downloads, const std::string& keep) {
  const auto& pip = *downloads.pip;
  Replacement replacement{.names = {normal_distribution_name(before(file_name(wheel), "-"))}};
  // A variant's own companion has its suffix: spconv-cu126 brings cumm-cu126.
  const auto own = replacement.names[0];
  for (const auto& pattern : recipe == nullptr ? Strings() : recipe->replaces) {
    if (pattern.ends_with("-cu*") && contains(own, "-cu"))
      add_once(replacement.names, replace_all(pattern, "*", after(own, "-cu")));
  }
  Strings present;
  Strings restoring;
  for (const auto& distribution : pip.installed()) {
    // pip must not remove a package in a source folder on the search path.
    if (!parent_path(distribution.metadata).ends_with("-packages")) continue;
    if (distribution.name != own &&
        (recipe == nullptr || !matches_any(distribution.name, recipe->replaces)))
      continue;
    add_once(present, distribution.name);
    add_once(replacement.names, distribution.name);
    restoring.push_back(TRY(keep_distribution(distribution, keep)));
  }

  // The wheel is built against this torch, which none of its dependencies may replace.
  const auto torch = pip.version_of("torch");
  const auto pins = keep + "/constraints.txt";
  TRY(os::make_folders(keep));
  TRY(os::make_folders(downloads.wheels()));
  TRY(os::save_file(pins,
                    torch.known() && own != "torch" ? fmt::format("torch=={}.*\n", torch) : ""));
  Strings arguments = {"--constraint", pins, wheel};
  append(arguments, more);
  append(arguments, downloads.pip_options());
  if (!present.empty()) replacement.commands.push_back(pip.command("uninstall", present));
  replacement.commands.push_back(pip.command("install", arguments));
  replacement.undo_commands = {shell_words(pip.command("uninstall", replacement.names))};
  append(replacement.undo_commands, restoring);

  if (check.uses_torch) replacement.modules = {"torch"};
  append(replacement.modules,
         recipe == nullptr || recipe->module.empty() ? check.modules : Strings{recipe->module});
  replacement.check_command = {pip.python().path, "-Bc", kImportCall};
  append(replacement.check_command, replacement.modules);
  return replacement;
}

void note_origin(const std::string& name, const BuildTarget& target, bool is_in_place,
                 const Pip& pip) {
  using Kind = BuildTarget::Kind;
  records::Json origin = {
      {"url", "file://" + percent_encoded(target.location)},
      {target.kind == Kind::folder ? "dir_info" : "archive_info", records::Json::object()}};
  if (is_in_place) origin["dir_info"]["editable"] = true;
  if (target.kind == Kind::git)
    origin = {{"url", percent_encoded(public_url(target.location))},
              {"vcs_info",
               {{"vcs", "git"},
                {"commit_id", target.commit.empty() ? "HEAD" : percent_encoded(target.commit)}}}};
  for (const auto& distribution : pip.installed()) {
    const auto path = distribution.metadata + "/direct_url.json";
    if (distribution.name == name && os::path_exists(path))
      std::ignore =
          target.kind == Kind::index ? os::remove_tree(path) : os::save_file(path, origin.dump());
  }
}

Result<std::string> keep_torch_libraries(const os::Environment& environment,
                                         const std::string& keep) {
  const auto prefix = parent_path(parent_path(os::find_program("luarocks", environment)));
  auto reader = os::live_reader();
  auto files = reader.glob(prefix, "lib/libTHC*");
  for (const auto& folder : reader.glob(prefix, "include/THC*"))
    append(files, os::files_below(folder));
  for (const auto& path : files) TRY(os::copy_file_to(path, keep + path.substr(prefix.size())));
  return files.empty() ? "" : copying_back(keep, prefix);
}

Result<Replacement> prepare_rock(const std::string& rock, const os::Environment& environment,
                                 const std::string& keep) {
  const auto name = rock_name(rock);
  TRY(os::make_folders(keep));
  std::ignore = os::run_captured({"luarocks", "pack", name}, environment, {.folder = keep});
  const auto luarocks = os::find_program("luarocks", environment);
  Replacement replacement{.commands = {{luarocks, "install", rock}}};
  const auto kept = os::names_in(keep);
  replacement.undo_commands = {
      kept.empty() ? fmt::format("! {0} show {1} > /dev/null 2>&1 || {0} remove --force {1}",
                                 shell_word(luarocks), shell_word(name))
                   : shell_words({luarocks, "install", join_path(keep, kept[0])})};
  // Torch keeps its interpreter beside its luarocks.
  for (const auto& lua : {parent_path(luarocks) + "/luajit", parent_path(luarocks) + "/lua"}) {
    if (replacement.check_command.empty() && os::path_exists(lua))
      replacement.check_command = {lua, "-l", name, "-e", ""};
  }
  return replacement;
}

}  // namespace cudamedic::build
