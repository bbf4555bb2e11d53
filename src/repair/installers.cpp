#include "repair/installers.hpp"

#include "catalog/library_names.hpp"
#include "formats/package_records.hpp"
#include "os/command.hpp"
#include "os/reader.hpp"
#include "packaging/python_packages.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"

namespace cudamedic::repair {
namespace {

std::map<std::string, std::string> installed_versions(const PackageRecord& record) {
  auto reader = os::live_reader();
  std::map<std::string, std::string> versions;
  for (const auto& file : reader.glob(record.prefix, "conda-meta/*.json")) {
    const auto package = formats::read_conda_file_name(file_name(file));
    versions["conda " + package.name] =
        fmt::format("{}={}={}", package.name, package.version, package.build);
  }
  for (const auto& site : record.sites) {
    for (const auto& folder : reader.glob(site, "[!~]*.dist-info")) {
      const std::string stem(before(file_name(folder), ".dist-info"));
      const auto name = normal_distribution_name(before(stem, "-"));
      if (trim(reader.text(folder + "/INSTALLER")) != "conda")
        versions.emplace("pip " + name, fmt::format("{}=={}", name, after(stem, "-")));
    }
  }
  return versions;
}

Strings changed_packages(const PackageRecord& record) {
  const auto now = installed_versions(record);
  Strings names;
  for (const auto& [name, version] : record.versions) {
    if (!now.contains(name) || now.at(name) != version) names.push_back(name);
  }
  for (const auto& [name, version] : now) {
    if (!record.versions.contains(name)) names.push_back(name);
  }
  return names;
}

Python python_of(const PackageRecord& record) {
  return {.path = record.python, .kind = record.kind, .prefix = record.prefix};
}

}  // namespace

PackageRecord record_packages(const Python& python) {
  PackageRecord record{python.path, python.prefix, python.kind, python.search_path};
  record.versions = installed_versions(record);
  return record;
}

void note_changed_packages(PackageRecord& record, const Strings& except) {
  record.touched = changed_packages(record);
  std::erase_if(record.touched,
                [&](const std::string& name) { return has(except, after(name, " ")); });
}

void record_before_delegating(JournalEntry& entry, const ShellLines& commands,
                              const Machine& machine) {
  for (const auto& command : commands) {
    if (command.actions[0].kind == Action::Kind::alternative) {
      auto reader = os::live_reader();
      const auto target = reader.link_target("/etc/alternatives/cuda");
      const bool is_automatic =
          reader.text("/var/lib/dpkg/alternatives/cuda").starts_with("auto") ||
          !reader.exists(target);
      // The undo command fails if a third toolkit has been selected since.
      entry.undo_commands.push_back(
          fmt::format("case $(readlink /etc/alternatives/cuda) in {}|{}) update-alternatives {} ;; "
                      "*) false ;; esac",
                      shell_word(command.actions[0].arguments[0]), shell_word(target),
                      is_automatic ? "--auto cuda" : "--set cuda " + shell_word(target)));
    } else if (const auto& python = machine.python; python && !entry.packages) {
      entry.packages = record_packages(*python);
    }
    if (!entry.packages) continue;
    for (const auto& name : command.actions[0].package_names())
      append(entry.packages->touched, {"pip " + normal_distribution_name(name), "conda " + name});
  }
}

Result<void> run_delegated(JournalEntry& entry, const ShellLines& commands) {
  if (commands.empty()) return {};
  const auto python = python_of(entry.packages.value_or(PackageRecord()));
  Strings script = {"set -e", "fetched=$(mktemp -d)", R"(trap 'rm -rf "$fetched"' EXIT)"};
  for (const auto& command : commands)
    script.push_back(packaging::download_line(python, command.actions[0], "\"$fetched\""));
  for (const auto& command : commands) {
    const auto& action = command.actions[0];
    const bool uses_downloads = python.kind != "uv" && (action.kind == Action::Kind::pip_install ||
                                                        action.kind == Action::Kind::pip_reinstall);
    script.push_back(action.changes_packages()
                         ? packaging::unattended_line(python, action) +
                               (uses_downloads ? " --find-links \"$fetched\"" : "")
                         : command.text);
  }
  auto result = os::run_shell_line(join(script, "\n"));
  if (entry.packages) note_changed_packages(*entry.packages);
  if (!result) result.error().message = "the installer failed";
  return result;
}

Strings restoring_commands(const JournalEntry& entry) {
  auto commands = entry.undo_commands;
  if (!entry.packages) return commands;
  const auto& record = *entry.packages;
  Action pip_removal{Action::Kind::pip_uninstall};
  Action conda_removal{Action::Kind::conda_remove};
  Action conda_install{Action::Kind::conda_install, {}, {"--no-deps"}};
  Action pip_install{Action::Kind::pip_reinstall};
  for (const auto& name : changed_packages(record)) {
    if (!has(record.touched, name)) continue;
    const bool is_pips = name.starts_with("pip ");
    if (!record.versions.contains(name)) {
      (is_pips ? pip_removal : conda_removal).arguments.emplace_back(after(name, " "));
      continue;
    }
    const auto& version = record.versions.at(name);
    (is_pips ? pip_install : conda_install).arguments.push_back(version);
    // PyPI holds no versions such as 2.4.0+cpu.
    if (is_pips && matches(version, "torch*+*"))
      append(pip_install.options, {"--extra-index-url", torch_index(after(version, "+"))});
  }
  for (const auto& action : {pip_removal, conda_removal, conda_install, pip_install}) {
    if (!action.arguments.empty())
      commands.push_back(packaging::unattended_line(python_of(record), action));
  }
  return commands;
}

}  // namespace cudamedic::repair
