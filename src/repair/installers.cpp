#include "repair/installers.hpp"

#include <fmt/format.h>

#include "catalog/publishers.hpp"
#include "formats/package_records.hpp"
#include "os/command.hpp"
#include "os/reader.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic {
namespace {

constexpr const char* kCondaProgram =
    R"x("${MAMBA_EXE:-${CONDA_EXE:-$(command -v micromamba || command -v mamba || echo conda)}}")x";

std::map<std::string, std::string> installed_versions(const PackageRecord& record) {
  Reader reader(live_tree(), "/");
  std::map<std::string, std::string> versions;
  for (const auto& file : reader.glob(record.prefix, "conda-meta/*.json")) {
    const auto package = read_conda_file_name(file_name(file));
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

Strings differing(const PackageRecord& record, const std::map<std::string, std::string>& now) {
  Strings names;
  for (const auto& [name, version] : record.versions) {
    if (!now.contains(name) || now.at(name) != version) names.push_back(name);
  }
  for (const auto& [name, version] : now) {
    if (!record.versions.contains(name)) names.push_back(name);
  }
  return names;
}

std::string pip_line(const PackageRecord& record, const std::string& verb,
                     const std::string& arguments) {
  const auto python = shell_word(record.python);
  if (record.kind == "uv") return fmt::format("uv pip {} --python {} {}", verb, python, arguments);
  return fmt::format("{} -m pip {} {}{}", python, verb, verb == "uninstall" ? "--yes " : "",
                     arguments);
}

std::string conda_line(const PackageRecord& record, const std::string& verb,
                       const std::string& arguments) {
  return fmt::format("{} {} --yes -p {} {}", kCondaProgram, verb, shell_word(record.prefix),
                     arguments);
}

// conda fetches before it removes by itself, and uv keeps what it has fetched in its cache.
std::string fetching_line(const PackageRecord& record, const Action& action) {
  if (action.kind == Action::Kind::conda)
    return conda_line(record, "install", "--dry-run --quiet -c conda-forge " + action.arguments[0]);
  if (action.kind != Action::Kind::pip || action.arguments[0] != "install") return "";
  const auto wanted =
      replace_all(replace_all(action.arguments[1], "--force-reinstall ", ""), "--upgrade ", "");
  return record.kind == "uv" ? pip_line(record, "install", "--target \"$fetched\" " + wanted)
                             : pip_line(record, "download", "--dest \"$fetched\" " + wanted);
}

std::string changing_line(const PackageRecord& record, const Step& step) {
  const auto& action = step.actions[0];
  if (action.kind == Action::Kind::conda)
    return conda_line(record, "install", "-c conda-forge " + action.arguments[0]);
  if (action.kind != Action::Kind::pip) return step.text;
  const bool uses_downloads = action.arguments[0] == "install" && record.kind != "uv";
  return pip_line(record, action.arguments[0],
                  (uses_downloads ? "--find-links \"$fetched\" " : "") + action.arguments[1]);
}

}  // namespace

PackageRecord record_packages(const Python& python) {
  PackageRecord record{.python = python.path,
                       .prefix = python.prefix,
                       .kind = python.kind,
                       .sites = python.search_path};
  record.versions = installed_versions(record);
  return record;
}

void note_changed_packages(PackageRecord& record, const Strings& except) {
  record.touched = differing(record, installed_versions(record));
  std::erase_if(record.touched,
                [&](const std::string& name) { return has(except, after(name, " ")); });
}

void record_before_delegating(JournalEntry& entry, const Steps& steps, const Machine& machine) {
  for (const auto& step : steps) {
    if (step.actions[0].kind == Action::Kind::alternative) {
      Reader reader(live_tree(), "/");
      const auto target = reader.link_target("/etc/alternatives/cuda");
      const bool is_automatic =
          reader.text("/var/lib/dpkg/alternatives/cuda").starts_with("auto") ||
          !reader.exists(target);
      // It fails if someone has chosen yet another since.
      entry.undo_commands.push_back(
          fmt::format("case $(readlink /etc/alternatives/cuda) in {}|{}) update-alternatives {} ;; "
                      "*) false ;; esac",
                      shell_word(step.actions[0].arguments[0]), shell_word(target),
                      is_automatic ? "--auto cuda" : "--set cuda " + shell_word(target)));
    } else if (const auto& python = machine.python; python && !entry.packages) {
      entry.packages = record_packages(*python);
    }
    for (const auto word :
         entry.packages ? words(step.actions[0].arguments.back(), " '=<>[") : Pieces()) {
      append(entry.packages->touched,
             {"pip " + normal_distribution_name(word), "conda " + std::string(word)});
    }
  }
}

Result<void> run_delegated(JournalEntry& entry, const Steps& steps) {
  if (steps.empty()) return {};
  const auto record = entry.packages.value_or(PackageRecord());
  Strings script = {"set -e", "fetched=$(mktemp -d)", R"(trap 'rm -rf "$fetched"' EXIT)"};
  for (const auto& step : steps) script.push_back(fetching_line(record, step.actions[0]));
  for (const auto& step : steps) script.push_back(changing_line(record, step));
  const auto result = run_shell_line(join(script, "\n"));
  if (entry.packages) note_changed_packages(*entry.packages);
  return result.map_error([](Error error) {
    error.message = "the installer failed";
    return error;
  });
}

Strings restoring_commands(const JournalEntry& entry) {
  auto commands = entry.undo_commands;
  if (!entry.packages) return commands;
  const auto& record = *entry.packages;
  std::map<std::string, std::string> removed;
  std::map<std::string, std::string> restored;
  for (const auto& name : differing(record, installed_versions(record))) {
    if (!has(record.touched, name)) continue;
    const std::string installer(before(name, " "));
    if (!record.versions.contains(name)) {
      removed[installer] += " " + shell_word(after(name, " "));
      continue;
    }
    const auto& version = record.versions.at(name);
    restored[installer] += " " + shell_word(version);
    // PyPI holds no versions such as 2.4.0+cpu.
    if (matches(version, "torch*+*"))
      restored[installer] += " --extra-index-url " + shell_word(torch_index(after(version, "+")));
  }
  if (removed.contains("pip"))
    commands.push_back(pip_line(record, "uninstall", removed["pip"].substr(1)));
  if (removed.contains("conda"))
    commands.push_back(conda_line(record, "remove", "--force" + removed["conda"]));
  if (restored.contains("conda"))
    commands.push_back(
        conda_line(record, "install", "-c conda-forge --no-deps" + restored["conda"]));
  if (restored.contains("pip"))
    commands.push_back(
        pip_line(record, "install", "--no-deps --force-reinstall" + restored["pip"]));
  return commands;
}

}  // namespace cudamedic
