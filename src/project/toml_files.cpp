#include "project/toml_files.hpp"

#include "catalog/toml_row.hpp"
#include "formats/conda_files.hpp"
#include "util/path.hpp"
#include "version/requirement.hpp"

namespace cudamedic::project {
namespace {

using formats::FileRequirement;
using formats::FileRequirements;
using formats::PinFile;

FileRequirements pins_of(const Strings& lines) {
  PinFile file;
  for (const auto& line : lines) formats::add_pip_line(file, line);
  return file.pins;
}

// Poetry's ^1.2 and ~1.2, and a bare version, as PEP 440 clauses. Of alternatives, the last counts.
std::string standard_specifiers(std::string_view constraint) {
  std::string text(constraint.substr(constraint.rfind('|') + 1));
  for (const std::string_view sign : {"< ", "> ", "= ", "^ ", "~ "})
    text = replace_all(text, sign, sign.substr(0, 1));
  Strings clauses;
  for (const auto clause : words(text, ", ")) {
    const Version version(clause.substr(1));
    if (version.known() && matches(clause, "[~^]*")) {
      std::size_t raised = clause[0] == '~' && version.size() > 1 ? 1 : 0;
      while (clause[0] == '^' && version[raised] == 0 && raised + 1 < version.size()) ++raised;
      clauses.push_back(fmt::format(">={},<{}{}", clause.substr(1),
                                    raised == 0 ? "" : version.first(raised).text() + ".",
                                    std::int64_t{version[raised]} + 1));
    } else if (clause != "*") {
      clauses.push_back((is_digit(clause[0]) ? "==" : "") + std::string(clause));
    }
  }
  return join(clauses, ",");
}

// The place that a table such as { git = "...", rev = "..." } names; empty for an index.
std::string location_in(const Row& row) {
  if (!row.has("git")) {
    const auto path = row.text("path") + row.text("file");
    return path.empty() || matches(path, "[./]*") ? path + row.text("url") : "./" + path;
  }
  auto address = row.text("git");
  if (matches(address, "git@*:*")) address = "ssh://" + replace_all(address, ":", "/");
  const auto commit = row.text("rev") + row.text("tag") + row.text("branch") + row.text("ref");
  const auto folder = row.text("subdirectory");
  return fmt::format("{}{}{}{}{}{}", address.starts_with("git+") ? "" : "git+", address,
                     commit.empty() ? "" : "@", commit,
                     folder.empty() ? "" : "#subdirectory=", folder);
}

std::string marker_in(const Row& row) {
  Strings tests = row.texts_among("markers");
  for (const auto& clause : to_strings(words(standard_specifiers(row.text("python")), ","))) {
    const auto digit = std::min(clause.find_first_of("0123456789"), clause.size());
    tests.push_back(
        fmt::format("python_version {} '{}'", clause.substr(0, digit), clause.substr(digit)));
  }
  if (row.has("platform"))
    tests.push_back(fmt::format("sys_platform == '{}'", row.text("platform")));
  return tests.empty() ? "" : "(" + join(tests, ") and (") + ")";
}

void take_index(FileRequirement& pin, const std::string& address) {
  PinFile place;
  formats::add_package_place(place, address, false);
  pin.cuda = pin.cuda.or_else(place.torch_cuda);
  pin.is_without_cuda |= place.has_index_without_cuda;
  if (!place.indexes.empty()) pin.index = address;
}

using Indexes = std::map<std::string, std::string>;

// A table of `name = constraint`, as Poetry, Pipenv and pixi have.
FileRequirements table_requirements(const Row& table, const Indexes& indexes, bool is_optional) {
  FileRequirements found;
  for (const auto& name : table.keys()) {
    for (const auto& text : is_optional ? Strings() : table.texts_among(name))
      append(found, pins_of({name + standard_specifiers(text)}));
    for (const auto& row : table.rows_among(name)) {
      const auto location = location_in(row);
      auto pins = pins_of({location.empty() ? name + standard_specifiers(row.text("version"))
                                            : fmt::format("{} @ {}", name, location)});
      if (pins.empty() || row.flag("optional") != is_optional) continue;
      pins[0].extras = row.strings("extras");
      pins[0].marker = marker_in(row);
      pins[0].is_editable = row.flag("develop") || row.flag("editable");
      const auto index = row.text("source") + row.text("index");
      if (indexes.contains(index)) take_index(pins[0], indexes.at(index));
      if (contains(index, "://")) take_index(pins[0], index);
      append(found, pins);
    }
  }
  return found;
}

// Adds those that serve any package, and returns all by name.
Indexes read_indexes(const std::vector<Row>& rows, PinFile& file) {
  Indexes indexes;
  for (const auto& row : rows) {
    const auto url = row.text("url");
    if (contains(url, "//pypi.org/")) continue;
    indexes[row.text("name")] = url;
    if (!row.flag("explicit") && row.text("priority") != "explicit")
      formats::add_package_place(file, url, row.text("format") == "flat");
  }
  return indexes;
}

void add_poetry(const Row& poetry, Pyproject& project) {
  if (project.name.empty()) project.name = poetry.text("name");
  if (project.version.empty()) project.version = poetry.text("version");
  const auto indexes = read_indexes(poetry.rows_among("source"), project.file);
  append(project.file.pins, table_requirements(poetry.row("dependencies"), indexes, false));
  for (const auto& name : poetry.row("group").keys()) {
    const auto group = poetry.row("group").row(name);
    if (!group.flag("optional") && !matches_any(name, {"dev*", "test*", "doc*", "lint*"}))
      append(project.file.pins, table_requirements(group.row("dependencies"), indexes, false));
  }
  const auto optional = table_requirements(poetry.row("dependencies"), indexes, true);
  for (const auto& extra : poetry.row("extras").keys()) {
    for (const auto& name : poetry.row("extras").strings(extra)) {
      if (const auto* pin = find_named(optional, normal_distribution_name(name)))
        project.extras[extra].push_back(*pin);
    }
  }
  for (const auto& script : poetry.row("scripts").keys())
    append(project.entry_points, poetry.row("scripts").texts_among(script));
  if (poetry.has("package-mode") && !poetry.flag("package-mode")) project.is_package = false;
}

// Takes each requirement from the first of its sources that is for CUDA on this platform.
void apply_uv_sources(FileRequirements& pins, const Row& sources, const Indexes& indexes,
                      const std::string& platform) {
  for (const auto& name : sources.keys()) {
    const auto rows = sources.rows_among(name);
    const auto* source = first_where(rows, [&](const Row& row) {
      const auto extra = row.text("extra");
      return marker_holds(row.text("marker"), {}, platform == "linux-64" ? "x86_64" : "aarch64") &&
             (extra.empty() || is_named_for_gpu(extra));
    });
    for (auto& pin : pins) {
      if (source == nullptr || pin.name != normal_distribution_name(name)) continue;
      if (const auto index = source->text("index"); indexes.contains(index))
        take_index(pin, indexes.at(index));
      const auto location = location_in(*source);
      for (const auto& direct : location.empty()
                                    ? FileRequirements()
                                    : pins_of({fmt::format("{} @ {}", name, location)})) {
        pin.location = direct.location;
        pin.specifiers = direct.specifiers;
        pin.cuda = direct.cuda;
      }
      pin.is_editable = source->flag("editable");
    }
  }
}

void add_uv(const Row& file, Pyproject& project, const std::string& platform) {
  const auto uv = file.row("tool").row("uv");
  project.uses_uv = file.row("tool").has("uv");
  project.development = pins_of(uv.strings("dev-dependencies"));
  const auto groups = file.row("dependency-groups");
  auto open = uv.has("default-groups") ? uv.texts_among("default-groups") : Strings{"dev"};
  if (open == Strings{"all"}) open = groups.keys();
  for (std::size_t at = 0; at < open.size(); ++at) {
    const auto group = open[at];
    append(project.development, pins_of(groups.texts_among(group)));
    for (const auto& row : groups.rows_among(group)) add_once(open, row.text("include-group"));
  }
  project.file.overrides = pins_of(uv.texts_among("override-dependencies"));
  for (auto pin : pins_of(uv.texts_among("constraint-dependencies"))) {
    pin.is_constraint = true;
    project.file.pins.push_back(std::move(pin));
  }
  for (const auto* key : {"index-url", "extra-index-url", "find-links"}) {
    for (const auto& address : uv.texts_among(key))
      formats::add_package_place(project.file, address, key == std::string_view("find-links"));
  }
  const auto indexes = read_indexes(uv.rows_among("index"), project.file);
  apply_uv_sources(project.file.pins, uv.row("sources"), indexes, platform);
  apply_uv_sources(project.development, uv.row("sources"), indexes, platform);
  for (auto& [name, pins] : project.extras)
    apply_uv_sources(pins, uv.row("sources"), indexes, platform);
  project.workspace_members = uv.row("workspace").strings("members");
  if (uv.has("package")) project.is_package = uv.flag("package");
}

void add_pixi_feature(const Row& feature, const std::string& platform, PinFile& file) {
  for (const auto& channel : feature.texts_among("channels"))
    formats::add_conda_channel(file, channel);
  const auto targets = feature.row("target");
  for (const auto& table :
       {feature, targets.row("unix"), targets.row("linux"), targets.row(platform)}) {
    const auto conda = table.row("dependencies");
    for (const auto& name : conda.keys()) {
      for (const auto& version : conda.texts_among(name))
        formats::add_conda_spec(file, fmt::format("{} {}", name, version));
      for (const auto& row : conda.rows_among(name)) {
        if (row.has("channel")) formats::add_conda_channel(file, row.text("channel"));
        formats::add_conda_spec(
            file, fmt::format("{} {} {}", name, row.has("version") ? row.text("version") : "*",
                              row.text("build")));
      }
    }
    append(file.pins, table_requirements(table.row("pypi-dependencies"), {}, false));
  }
  for (const auto& index : feature.row("pypi-options").strings("extra-index-urls"))
    formats::add_package_place(file, index, false);
}

// The environment that is named for a GPU, else the default one.
PinFile pixi_requirements(const Row& pixi, const std::string& platform) {
  PinFile file;
  for (const auto* table : {"workspace", "project"}) {
    for (const auto& channel : pixi.row(table).texts_among("channels"))
      formats::add_conda_channel(file, channel);
  }
  add_pixi_feature(pixi, platform, file);
  const auto environments = pixi.row("environments");
  const auto names = environments.keys();
  const auto* for_gpu = first_where(names, is_named_for_gpu);
  const auto chosen = for_gpu == nullptr ? "default" : *for_gpu;
  auto features = environments.texts_among(chosen);
  for (const auto& row : environments.rows_among(chosen)) append(features, row.strings("features"));
  for (const auto& name : features) add_pixi_feature(pixi.row("feature").row(name), platform, file);
  return file;
}

// The git address of a locked package, at its commit; else empty.
std::string locked_repository(const Row& package) {
  const auto source = package.row("source");
  if (source.has("git")) {
    const auto address = source.text("git");
    return fmt::format("git+{}@{}", before(before(address, "#"), "?"), after(address, "#"));
  }
  if (source.text("type") == "git")
    return fmt::format("git+{}@{}", source.text("url"), source.text("resolved_reference"));
  const auto vcs = package.row("vcs");
  return vcs.has("url") ? fmt::format("git+{}@{}", vcs.text("url"), vcs.text("commit-id")) : "";
}

Strings locked_hashes(const Row& package) {
  Strings hashes;
  for (const auto* key : {"files", "wheels", "sdist"}) {
    for (const auto& file : package.rows_among(key)) {
      const auto hash =
          file.row("hashes").text("sha256") + std::string(after(file.text("hash"), "sha256:"));
      if (!hash.empty()) hashes.push_back(lower_case(hash));
    }
  }
  return hashes;
}

void add_locked_package(const Row& package, PinFile& file) {
  const auto source = package.row("source");
  if (source.has("editable") || source.has("virtual") || source.has("directory") ||
      source.text("type") == "directory" || package.has("directory"))
    return;
  const auto version = package.text("version");
  auto pins = pins_of({package.required("name") + (version.empty() ? "" : "==" + version)});
  if (pins.empty()) return;
  auto& pin = pins[0];
  pin.location = locked_repository(package);
  const auto registry = source.text("registry") + package.text("index") +
                        (source.text("type") == "legacy" ? source.text("url") : "");
  if (formats::is_torch_index(registry)) take_index(pin, registry);
  // PyTorch's index has files of its own under the same versions.
  if (!formats::is_torch_index(registry) && pin.label.empty()) pin.hashes = locked_hashes(package);
  Strings markers = package.texts_among("resolution-markers");
  if (markers.empty()) markers = package.texts_among("marker");
  if (!markers.empty()) pin.marker = "(" + join(markers, ") or (") + ")";
  if (!pin.is_without_cuda || !pin.label.empty() || markers.empty()) file.locked.push_back(pin);
}

}  // namespace

bool is_named_for_gpu(std::string_view name) {
  return !matches_any(lower_case(name), {"no*", "without*"}) &&
         matches_any(lower_case(name),
                     {"gpu", "cuda*", "cu1[0-9]*", "*[-_]gpu", "*[-_]cuda*", "nvidia"});
}

Pyproject read_pyproject(std::string_view text, const std::string& platform) {
  return read_toml("", text, [&](const Row& file) {
    const auto standard = file.row("project");
    const auto tool = file.row("tool");
    Pyproject project{
        .name = standard.text("name"),
        .version = standard.text("version"),
        .file = {.pins = pins_of(standard.strings("dependencies"))},
        .build_requirements = file.row("build-system").strings("requires"),
        .has_build_system = file.has("build-system"),
        .is_package = file.has("build-system") && (file.has("project") || tool.has("poetry")),
        .uses_pixi = tool.has("pixi")};
    if (standard.has("requires-python"))
      append(project.file.pins, pins_of({"python" + standard.text("requires-python")}));
    const auto extras = standard.row("optional-dependencies");
    for (const auto& name : extras.keys()) project.extras[name] = pins_of(extras.strings(name));
    for (const auto& [name, target] : standard.row("scripts").texts())
      project.entry_points.push_back(target);
    project.is_package |= !project.entry_points.empty() || tool.has("setuptools");
    const auto dynamic = tool.row("setuptools").row("dynamic").row("dependencies");
    for (const auto& path : dynamic.texts_among("file")) project.file.included.push_back({path});
    add_poetry(tool.row("poetry"), project);
    add_uv(file, project, platform);
    project.file.add(pixi_requirements(tool.row("pixi"), platform));
    return project;
  });
}

PinFile read_pixi_manifest(std::string_view text, const std::string& platform) {
  return read_toml("", text, [&](const Row& file) { return pixi_requirements(file, platform); });
}

PinFile read_pipfile(std::string_view text) {
  return read_toml("", text, [](const Row& table) {
    PinFile file;
    const auto indexes = read_indexes(table.rows_among("source"), file);
    file.pins = table_requirements(table.row("packages"), indexes, false);
    if (const Version python(table.row("requires").text("python_version")); python.size() > 1)
      file.pins.push_back({"python", "==" + python.text() + ".*"});
    return file;
  });
}

PinFile read_toml_lock(std::string_view text) {
  return read_toml("", text, [](const Row& table) {
    PinFile file;
    for (const auto* key : {"package", "packages"}) {
      for (const auto& package : table.rows(key)) add_locked_package(package, file);
    }
    if (table.has("requires-python"))
      file.pins = pins_of({"python" + table.text("requires-python")});
    return file;
  });
}

std::map<std::string, LockedFiles> read_locked_files(std::string_view text) {
  return read_toml("uv's answer", text, [](const Row& table) {
    std::map<std::string, LockedFiles> packages;
    for (const auto& row : table.rows("packages")) {
      auto& package = packages[row.text("name")];
      package.version = row.text("version");
      for (const auto* key : {"wheels", "archive", "sdist"}) {
        for (const auto& file : row.rows_among(key)) {
          const auto address = file.has("url") ? file.text("url") : file.text("path");
          package.files.push_back({file_name(percent_decoded(before(before(address, "#"), "?"))),
                                   address, file.row("hashes").text("sha256"), "",
                                   file.date("upload-time")});
          package.sizes.push_back(file.size("size"));
        }
      }
    }
    return packages;
  });
}

}  // namespace cudamedic::project
