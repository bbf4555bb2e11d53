#include "project/source_package.hpp"

#include "formats/fields.hpp"
#include "formats/python_source.hpp"
#include "project/toml_files.hpp"
#include "util/path.hpp"
#include "version/requirement.hpp"

namespace cudamedic::project {
namespace {

std::string entry_module(std::string_view entry) {
  return std::string(trim(before(contains(entry, "=") ? after(entry, "=") : entry, ":")));
}

Result<void> add_pyproject(SourcePackage& package, FileReader& files, const std::string& path) {
  Pyproject project;
  try {
    project = read_pyproject(TRY(files.text(path)), files.platform());
  } catch (const DataError& error) {
    return fail({.message = std::string(trim(error.what(), ": ")), .path = path});
  }
  package.name = project.name;
  package.version = project.version;
  package.build_requirements = project.build_requirements;
  package.workspace_members = project.workspace_members;
  package.is_installable = project.is_package;
  package.uses_uv = project.uses_uv;
  package.uses_pixi = project.uses_pixi;
  for (const auto& entry : project.entry_points)
    package.entry_modules.push_back(entry_module(entry));
  // Many only hold the settings of formatters.
  if (project.name.empty() && project.file.entry_count() == 0) return {};
  package.file.add(TRY(files.complete(project.file, path)));
  package.development = TRY(files.complete({.pins = project.development}, path)).pins;
  for (const auto& [name, pins] : project.extras)
    package.extras[normal_distribution_name(name)] = TRY(files.complete({.pins = pins}, path)).pins;
  return {};
}

Result<void> add_setup_settings(SourcePackage& package, FileReader& files,
                                const std::string& path) {
  const auto text = TRY(files.text(path));
  const auto name = ini_lines(text, "metadata", "name");
  if (name.empty() && ini_lines(text, "options", "install_requires").empty()) return {};
  if (package.name.empty()) package.name = join(name, "");
  package.is_installable |=
      !name.empty() && files.reader().is_file(package.folder + "/pyproject.toml");
  for (const auto& entry : ini_lines(text, "options.entry_points", "console_scripts"))
    package.entry_modules.push_back(entry_module(entry));
  package.file.add(TRY(files.read(path)));
  for (const auto line : lines(before(after(text, "[options.extras_require]"), "\n["))) {
    if (!matches(line, "[!# \t]*=*")) continue;
    const auto extra = replace_all(trim(before(line, "=")), "-", "_");
    const auto listed = formats::read_requirements_text(
        join(ini_lines(text, "options.extras_require", extra), "\n"));
    package.extras[normal_distribution_name(extra)] = TRY(files.complete(listed, path)).pins;
  }
  return {};
}

void note_how_it_builds(SourcePackage& package, const formats::SetupScript& script,
                        const Catalog& catalog) {
  const auto& names = catalog.package_names();
  const bool is_opt_in = any(script.variables, [&](const std::string& variable) {
    return matches_any(variable, names.opt_in_variables);
  });
  package.compiles = script.has_extensions && !is_opt_in;
  package.compiles_cuda = script.mentions_cuda && !is_opt_in;
  const auto declared =
      formats::read_requirements_text(join(package.build_requirements, "\n")).pins;
  append(package.build_requirements, script.build_requirements);
  package.builds_with_torch = has(script.imported, "torch");
  for (const auto& module : script.imported) {
    const auto provider = names.by_module.find(module);
    if (provider == names.by_module.end() || provider->second.empty()) continue;
    const auto& name = provider->second[0];
    if (name.starts_with("setuptools") || contains(name, ";") ||
        name == normal_distribution_name(package.name) ||
        (has_named(declared, name) && name != "torch"))
      continue;
    package.needs_environment = true;
    add_once(package.build_requirements, name);
  }
}

Result<void> add_setup_script(SourcePackage& package, FileReader& files, const std::string& path,
                              const Catalog& catalog) {
  const auto script = formats::read_setup_script(TRY(files.text(path)));
  if (!script.calls_setup) return {};
  package.is_installable = true;
  if (package.name.empty()) package.name = script.name;
  if (package.version.empty()) package.version = script.version;
  package.file.add(TRY(files.read(path)));
  for (const auto& [name, lines] : script.extras)
    package.extras[normal_distribution_name(name)] =
        TRY(files.complete(formats::read_requirements_text(join(lines, "\n")), path)).pins;
  for (const auto& entry : script.entry_points)
    package.entry_modules.push_back(entry_module(entry));
  for (const auto& module : script.extension_modules)
    add_once(package.modules, std::string(before(module, ".")));
  note_how_it_builds(package, script, catalog);
  return {};
}

// A source archive records what its setup.py came to when the archive was made.
void take_archive_metadata(SourcePackage& package, os::Reader& reader) {
  const auto whole = reader.text(package.folder + "/PKG-INFO");
  const auto metadata = before(whole, "\n\n");
  if (metadata.empty()) return;
  package.name = formats::field(metadata, "Name");
  package.version = formats::field(metadata, "Version");
  auto listed = to_strings(formats::field_values(metadata, "Requires-Dist"));
  const auto records =
      reader.glob_all({package.folder}, {"*.egg-info/requires.txt", "*/*.egg-info/requires.txt"});
  const auto record = listed.empty() && !records.empty() ? reader.text(records[0]) : "";
  std::string marker;
  for (const auto line : lines(record)) {
    if (!line.starts_with('[')) {
      listed.push_back(std::string(line) + (marker.empty() || line.empty() ? "" : " ; " + marker));
      continue;
    }
    const auto section = trim(line, "[]");
    marker = section.starts_with(':') ? std::string(section.substr(1))
                                      : fmt::format("extra == '{}'", before(section, ":"));
  }
  if (!listed.empty()) package.file.pins = formats::read_requirements_text(join(listed, "\n")).pins;
}

bool holds_no_code(const std::string& name, const Strings& inside) {
  constexpr std::size_t kMostEntries = 2000;
  return has(inside, "pyvenv.cfg") || has(inside, "conda-meta") ||
         (name == "build" && !has(inside, "__init__.py")) ||
         (inside.size() > kMostEntries && !has(inside, "__init__.py"));
}

}  // namespace

bool is_aside(std::string_view path) {
  const auto folder = lower_case(parent_path("/" + std::string(path)));
  const auto names = split(folder, "/");
  return any(names, [](std::string_view name) {
    return matches_any(name, {"test", "tests", "testing", "doc", "docs", "example", "examples",
                              "samples", "benchmarks"});
  });
}

Strings list_code(os::Reader& reader, const std::string& folder) {
  constexpr std::size_t kMostFolders = 20000;
  constexpr int kMostLevelsWithoutCode = 3;
  Strings code;
  std::vector<std::pair<std::string, int>> open = {{"", 0}};
  for (std::size_t next = 0; next < open.size() && next < kMostFolders; ++next) {
    const auto [parent, levels] = open[next];
    const auto& names = reader.list(join_path(folder, parent));
    if (!parent.empty() && holds_no_code(file_name(parent), names)) continue;
    const auto before_folder = code.size();
    Strings folders;
    for (const auto& name : names) {
      const auto path = join_path(parent, name);
      if (matches_any(name, {"*.py", "*.pyx", "*.[ch]", "*.[ch]pp", "*.cc", "*.cu", "*.cuh", "*.so",
                             "pyproject.toml"})) {
        code.push_back(path);
      } else if (!matches_any(name, {".*", "__pycache__", "node_modules", "*.egg-info"}) &&
                 reader.is_folder(join_path(folder, path)) &&
                 reader.link_target(join_path(folder, path)).empty()) {
        folders.push_back(path);
      }
    }
    const int without_code = code.size() > before_folder ? 0 : levels + 1;
    for (const auto& path : without_code > kMostLevelsWithoutCode ? Strings() : folders)
      open.emplace_back(path, without_code);
  }
  std::ranges::sort(code);
  return code;
}

Strings top_level_packages(const Strings& code) {
  Strings packages;
  const auto* root = has(code, "src/__init__.py") ? "" : "src/";
  for (std::string_view path : code) {
    take_prefix(path, root);
    const std::string name(before(path, "/"));
    if (path == name + "/__init__.py" && !is_aside(path) && is_plain_text(name, "") &&
        !matches_any(name, {"scripts", "tools", "demo*", "notebooks"}))
      add_once(packages, name);
  }
  return packages;
}

Result<SourcePackage> read_source_package(FileReader& files, const std::string& folder,
                                          const Catalog& catalog) {
  SourcePackage package{.folder = folder};
  auto& reader = files.reader();
  if (const auto path = join_path(folder, "pyproject.toml"); reader.is_file(path))
    TRY(add_pyproject(package, files, path));
  if (const auto path = join_path(folder, "setup.cfg"); reader.is_file(path))
    TRY(add_setup_settings(package, files, path));
  if (const auto path = join_path(folder, "setup.py"); reader.is_file(path))
    TRY(add_setup_script(package, files, path, catalog));
  take_archive_metadata(package, reader);
  if (package.name.empty() || !is_plain_text(package.name, ".-")) package.name = file_name(folder);
  package.name = normal_distribution_name(package.name);
  const auto code = list_code(reader, folder);
  for (const auto& name : top_level_packages(code)) add_once(package.modules, name);
  const bool uses_cmake =
      reader.is_file(join_path(folder, "CMakeLists.txt")) &&
      (package.compiles || any(package.build_requirements, [](const std::string& item) {
         return matches_any(item, {"scikit*build*", "cmake*"});
       }));
  package.compiles |= uses_cmake;
  package.compiles_cuda =
      (package.compiles_cuda || uses_cmake) &&
      any(code, [](const std::string& path) { return path.ends_with(".cu") && !is_aside(path); });
  // A recipe switches on what a setup.py leaves off.
  package.compiles_cuda |= any(catalog.recipes(), [&](const Recipe& recipe) {
    return any(recipe.markers,
               [&](const auto& file) { return reader.exists(join_path(folder, file)); });
  });
  package.compiles |= package.compiles_cuda;
  return package;
}

}  // namespace cudamedic::project
