// The chosen interpreter and its search path, computed as getpath and site.py do.

#include <set>

#include "formats/fields.hpp"
#include "probe/probes.hpp"
#include "util/path.hpp"

namespace cudamedic::probe {
namespace {

std::string pyenv_versions(SurveyState& survey, const std::string& root) {
  auto& reader = survey.reader;
  auto chosen = survey.environment.get("PYENV_VERSION");
  for (auto folder = reader.absolute(""); chosen.empty(); folder = parent_path(folder)) {
    chosen = reader.optional_text(join_path(folder, ".python-version"));
    if (folder == "/") break;
  }
  return chosen.empty() ? reader.text(root + "/version") : chosen;
}

// The interpreter behind a pyenv shim; `path` itself when it is not a shim.
std::string behind_shim(SurveyState& survey, const std::string& path) {
  const auto root = parent_path(parent_path(path));
  const auto is_shim = [](const std::string& file) {
    return parent_path(file).ends_with("/shims");
  };
  if (!is_shim(path) || !survey.reader.is_folder(root + "/versions")) return path;
  const auto names = pyenv_versions(survey, root);
  for (const auto name : words(names, ": \t\r\n")) {
    // "3.11" stands for the newest 3.11.x.
    std::string newest;
    for (const auto& version : survey.reader.list(root + "/versions")) {
      const bool is_newer = version.starts_with(std::string(name) + ".") &&
                            sorts_before(Version(newest), Version(version));
      if (is_newer && newest != name) newest = version;
      if (version == name) newest = version;
    }
    auto program = fmt::format("{}/versions/{}/bin/{}", root, newest, file_name(path));
    if (!newest.empty() && survey.reader.is_file(program)) return program;
  }
  for (const auto& program : survey.programs(file_name(path))) {
    if (!is_shim(program)) return program;
  }
  return "";
}

Result<std::string> choose_interpreter(SurveyState& survey, const std::string& chosen) {
  auto& reader = survey.reader;
  if (chosen.empty()) {
    const auto preferred = survey.which("python3");
    return preferred.empty() ? survey.which("python") : preferred;
  }
  if (reader.is_file(chosen)) return reader.tidy(chosen);
  if (reader.is_folder(chosen)) {
    const auto program = survey.first_existing(
        {chosen}, {"bin/python3", "bin/python", "bin/python[23].[0-9]*", "python3", "python"});
    if (reader.is_file(program)) return reader.tidy(program);
    return fail("--python {}: no bin/python in this folder", chosen);
  }
  if (auto program = survey.which(chosen); !program.empty()) return program;
  const auto found = reader.resolve(chosen);
  return fail("--python {}: {}", chosen, found ? "not a file" : found.error().message);
}

// The name of its folder under lib/, such as "python3.11" or "python3.13t".
std::string library_name(os::Reader& reader, const Python& python, const std::string& settings) {
  const auto name = file_name(python.real_path);
  const auto from_name = Version(after(name, "python"));
  if (from_name.size() >= 2) return "python" + from_name.text() + (name.ends_with('t') ? "t" : "");
  const auto stated = Version(formats::field(settings, "version", '='))
                          .or_else(Version(formats::field(settings, "version_info", '=')));
  if (stated.size() >= 2) return "python" + stated.first(2).text();
  std::string newest;
  for (const auto& folder : reader.glob(python.prefix, "lib/python[23].[0-9]*")) {
    const auto found = file_name(reader.real_path(folder));
    if (sorts_before(Version(after(newest, "python")), Version(after(found, "python"))))
      newest = found;
  }
  return newest;
}

Strings prefix_sites(const std::string& prefix, const std::string& name) {
  Strings sites = {"lib/*/site-packages", "lib64/*/site-packages"};
  // Debian and Fedora send pip's packages to /usr/local, ahead of their own.
  if (prefix == "/usr") {
    sites = {"local/lib/*/dist-packages", "local/lib64/*/site-packages",
             "local/lib/*/site-packages"};
    if (name.starts_with("python3")) sites.emplace_back("lib/python3/dist-packages");
    append(sites, {"lib/*/dist-packages", "lib64/*/site-packages", "lib/*/site-packages"});
  }
  for (auto& site : sites) site = join_path(prefix, replace_all(site, "*", name));
  return sites;
}

Strings search_path(SurveyState& survey, const Python& python, const std::string& name,
                    bool sees_system) {
  auto& reader = survey.reader;
  const auto& environment = survey.environment;
  Strings entries;
  std::set<std::string> real_paths;
  const auto add = [&](const std::string& path) {
    const auto real = reader.real_path(path);
    const bool is_new = !real.empty() && real_paths.insert(real).second;
    if (is_new) entries.push_back(reader.tidy(path));
    return is_new;
  };
  for (const auto& entry : environment.entries("PYTHONPATH")) add(entry);
  auto sites = python.prefix == python.base_prefix ? Strings() : prefix_sites(python.prefix, name);
  if (sees_system && environment.get("PYTHONNOUSERSITE").empty()) {
    auto base = environment.get("PYTHONUSERBASE");
    if (base.empty()) base = environment.get("HOME") + "/.local";
    sites.push_back(fmt::format("{}/lib/{}/site-packages", base, name));
  }
  if (sees_system) append(sites, prefix_sites(python.base_prefix, name));
  for (const auto& site : sites) {
    if (!reader.is_folder(site)) continue;
    if (add(site)) survey.site_folders.push_back(entries.back());
    for (const auto& file : reader.glob(site, "[!.]*.pth")) {
      const auto text = reader.text(file, 1U << 20U);
      for (const auto line : lines(text)) {
        if (!matches_any(line, {"import[ \t]*", "#*"})) add(join_path(site, trim(line)));
      }
    }
  }
  return entries;
}

}  // namespace

Result<void> probe_python(SurveyState& survey, const std::string& chosen) {
  auto& reader = survey.reader;
  const auto called = TRY(choose_interpreter(survey, chosen));
  Python python{.path = behind_shim(survey, called),
                .found_by = chosen.empty() ? "PATH" : "--python"};
  if (python.path.empty()) return {};
  python.real_path = reader.real_path(python.path);
  python.base_prefix = parent_path(parent_path(python.real_path));
  if (python.base_prefix == "/") python.base_prefix = "/usr";

  const auto folder = parent_path(python.path);
  const auto settings_file = survey.first_existing({folder, parent_path(folder)}, {"pyvenv.cfg"});
  const auto settings = reader.text(settings_file);
  if (settings_file.empty()) {
    const auto home = survey.environment.entries("PYTHONHOME");
    if (!home.empty()) python.base_prefix = home[0];
    python.prefix = python.base_prefix;
    python.kind = contains(python.prefix, "pyenv/versions/") ? "pyenv" : "system";
    if (reader.is_folder(python.prefix + "/conda-meta")) python.kind = "conda";
  } else {
    python.prefix = parent_path(folder);
    python.kind = formats::field(settings, "uv", '=').empty() ? "venv" : "uv";
    const auto project = parent_path(python.prefix);
    if (file_name(python.prefix) == ".venv" && reader.is_file(project + "/uv.lock") &&
        reader.is_file(project + "/pyproject.toml"))
      python.uv_project = project;
    // With --copies the program is not a link, and only `home` leads to the base.
    if (is_within(python.real_path, reader.real_path(python.prefix)))
      python.base_prefix = parent_path(formats::field(settings, "home", '='));
  }
  const auto name = library_name(reader, python, settings);
  python.version = Version(after(name, "python"));
  const Strings os_modules = {"lib/" + name + "/os.py", "lib64/" + name + "/os.py"};
  python.has_standard_library = !survey.first_existing({python.base_prefix}, os_modules).empty();
  const bool sees_system =
      settings_file.empty() ||
      lower_case(formats::field(settings, "include-system-site-packages", '=')) == "true";
  python.search_path = search_path(survey, python, name, sees_system);
  if (name.empty())
    survey.note_unchecked(python.path, "it does not look like a Python installation");
  survey.machine.python = std::move(python);
  return {};
}

}  // namespace cudamedic::probe
