#include "setup/environment_folder.hpp"

#include "os/files.hpp"
#include "os/writer.hpp"
#include "records/stored_files.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"

namespace cudamedic::setup {
namespace {

constexpr const char* kRecord = "/cudamedic/setup.json";

// Scripts name their interpreter, and `activate` its environment, by the path that they were made
// at.
Result<void> relocate_scripts(const std::string& folder, const std::string& from,
                              const std::string& to) {
  constexpr std::int64_t kLongestScript = 1 << 20;
  auto reader = os::live_reader();
  auto files = reader.glob(folder, "bin/*");
  files.push_back(folder + "/pyvenv.cfg");
  for (const auto& path : files) {
    if (os::file_size(path) > kLongestScript || !reader.link_target(path).empty()) continue;
    const auto text = reader.bytes(path).value_or("");
    if (contains(text, {"\0", 1})) continue;
    const auto quoted = [](const std::string& plain) { return replace_all(plain, "'", "'\"'\"'"); };
    const auto moved = replace_all(replace_all(text, from, to), quoted(from), quoted(to));
    if (moved != text) TRY(os::save_file(path, moved));
  }
  return {};
}

// Its activation and its scripts then lead to where it was.
bool has_moved(const std::string& environment) {
  auto reader = os::live_reader();
  const auto script = reader.optional_text(environment + "/bin/activate");
  for (auto rest = after(script, "VIRTUAL_ENV="); !rest.empty();
       rest = after(rest, "VIRTUAL_ENV=")) {
    const auto path = trim(before(rest, "\n"), "'\"");
    if (path.starts_with('/') && path.find_first_of("'\"\\") == std::string_view::npos)
      return reader.real_path(path) != environment;
  }
  return false;
}

}  // namespace

std::map<std::string, InstalledPackage> installed_packages(const Strings& site_folders) {
  std::map<std::string, InstalledPackage> found;
  for (const auto& site : site_folders) {
    for (const auto& name : os::names_in(site)) {
      if (!matches_any(name, {"[!~]*.dist-info", "*.egg-info"})) continue;
      const auto stem = std::string_view(name).substr(0, name.rfind('.'));
      found.emplace(
          normal_distribution_name(before(stem, "-")),
          InstalledPackage{std::string(before(after(stem, "-"), "-")), join_path(site, name)});
    }
  }
  return found;
}

Strings site_folders(const std::string& environment) {
  auto reader = os::live_reader();
  Strings folders;
  for (const auto& site : reader.glob(environment, "lib/python3.*/site-packages")) {
    // conda links python3.1 to python3.1N.
    if (reader.link_target(parent_path(site)).empty()) folders.push_back(site);
  }
  if (folders.empty()) return folders;
  const auto below = reader.optional_text(folders[0] + "/cudamedic-conda.pth");
  append(folders, to_strings(words(below, "\n")));
  return folders;
}

Result<EnvironmentFolder> EnvironmentFolder::open(const std::string& path) {
  const auto real = os::live_reader().future_real_path(path);
  const auto names = os::names_in(real);
  const auto refuse = [&](const char* reason) { return fail({.message = reason, .path = path}); };
  if (contains(real, "\n") || contains(real, ":"))
    return refuse("PATH cannot hold a folder with a colon or a line break");
  if (os::path_exists(real) && !os::folder_exists(real)) return refuse("this is not a folder");
  if (has(names, "condabin") || has(names, "envs"))
    return refuse("this is conda's base environment; name another with --env");
  if (!names.empty() && !has(names, "pyvenv.cfg") && !has(names, "conda-meta"))
    return refuse("this folder is neither empty nor a Python environment; name another with --env");
  return EnvironmentFolder(real);
}

Version EnvironmentFolder::python() const {
  const auto sites = site_folders(path_);
  if (sites.empty() || !os::live_reader().is_program(path_ + "/bin/python") || has_moved(path_))
    return {};
  return Version(after(file_name(parent_path(sites[0])), "python"));
}

bool EnvironmentFolder::is_conda() const { return os::path_exists(path_ + "/conda-meta"); }

std::optional<SetupOutcome> read_record(os::Reader& reader, const std::string& environment) {
  const auto read = reader.whole_text(environment + kRecord).and_then(records::read_setup_record);
  return read ? std::optional(*read) : std::nullopt;
}

Result<void> EnvironmentFolder::save_record(SetupOutcome outcome) const {
  TRY(os::make_folders(parent_path(path_ + kRecord)));
  outcome.plan = portable_plan(std::move(outcome.plan), outcome.folder);
  return os::save_file(path_ + kRecord, records::write_setup_record(outcome));
}

std::string EnvironmentFolder::workshop() const {
  const auto name = file_name(path_);
  return join_path(parent_path(path_), (name.starts_with('.') ? "" : ".") + name + ".cudamedic");
}

Result<os::Descriptor> EnvironmentFolder::lock() const {
  TRY(os::make_folders(workshop()));
  TRY(os::write_named_file(workshop() + "/.gitignore", "*\n"));
  return os::Writer("").lock(workshop() + "/lock");
}

Result<void> EnvironmentFolder::stage(const std::string& start,
                                      const std::function<Result<void>()>& create) const {
  const auto mark = next() + ".start";
  if (os::path_exists(next()) && os::live_reader().optional_text(mark) == start) return {};
  TRY(os::remove_tree(mark));
  TRY(os::remove_tree(next()));
  TRY(create ? create() : os::link_tree(path_, next()));
  TRY(os::remove_tree(next() + kRecord));
  return os::write_named_file(mark, start);
}

Result<void> EnvironmentFolder::change(const std::function<Result<void>()>& work) const {
  const auto mark = next() + ".start";
  TRY(os::rename_path(mark, mark + ".held"));
  TRY(work());
  return os::rename_path(mark + ".held", mark);
}

Strings EnvironmentFolder::undo_commands(const std::string& id) const {
  const auto own = shell_word(path_);
  const auto old = shell_word(workshop() + "/before-" + id);
  const auto gone = shell_word(workshop() + "/undone");
  // The mark shows that the folder is still the one that this exchange put there.
  Strings commands = {
      fmt::format("[ ! -e {} ] || {{ mkdir -p -- {} && rm -rf -- {} && mv -- {} {}; }}",
                  shell_word(path_ + "/cudamedic/" + id), shell_word(workshop()), gone, own, gone)};
  if (!os::path_exists(path_)) {
    // The user may have worked in the checkouts, so those stay.
    commands.push_back(fmt::format(
        "[ -e {0} ] || if [ -d {1}/src ]; then rm -rf -- {2} {1}/conda-*; else rm -rf -- {1}; fi",
        own, shell_word(workshop()), gone));
    return commands;
  }
  commands.push_back(fmt::format("[ -e {0} ] || [ ! -d {1} ] || mv -- {1} {0}", own, old));
  commands.push_back("rm -rf -- " + gone);
  return commands;
}

Result<void> EnvironmentFolder::exchange(const std::string& id) const {
  TRY(os::remove_tree(next() + ".start"));
  TRY(relocate_scripts(next(), next(), path_));
  TRY(os::make_folders(next() + "/cudamedic"));
  TRY(os::write_named_file(next() + "/cudamedic/" + id, ""));
  if (!os::path_exists(path_)) return os::rename_path(next(), path_);
  const auto old = workshop() + "/before-" + id;
  TRY(os::rename_path(next(), old));
  if (os::exchange_paths(old, path_)) return {};
  // NFS cannot exchange two names.
  TRY(os::rename_path(old, next()));
  TRY(os::rename_path(path_, old));
  return os::rename_path(next(), path_);
}

}  // namespace cudamedic::setup
