// TOML to the tables of releases and sources.

#include "catalog/install_readers.hpp"

#include "util/ranges.hpp"

namespace cudamedic {
namespace {

std::vector<Version> read_versions(const Row& row, std::string_view key) {
  std::vector<Version> versions;
  for (const auto& text : row.list<std::string>(key)) versions.emplace_back(text);
  return versions;
}

std::map<std::string, Strings> read_lists(const Row& row) {
  std::map<std::string, Strings> lists;
  for (const auto& key : row.keys()) lists[key] = row.list<std::string>(key);
  return lists;
}

Release read_release(const Row& row) {
  Release release{.versions = read_versions(row, "versions"),
                  .needs = row.row("needs").texts(),
                  .targets = row.range("sm"),
                  .has_ptx = row.flag("ptx"),
                  .driver = row.version("driver"),
                  .glibc = row.version("glibc"),
                  .has_arm_build = row.flag("arm"),
                  .brings_cudnn = row.flag("brings_cudnn"),
                  .is_default = row.flag("default"),
                  .needs_torch_index = row.flag("torch_index"),
                  .pip = row.text("pip"),
                  .numpy = row.text("numpy"),
                  .without = row.list<std::string>("without")};
  for (const auto& [name, version] : row.row("prefers").texts())
    release.prefers[name] = Version(version);
  return release;
}

SourceTable::Component read_component(const Row& row) {
  return {.name = row.required("name"),
          .title = row.required("title"),
          .licence = row.text("licence"),
          .is_framework = row.flag("framework"),
          .aliases = row.list<std::string>("aliases"),
          .follows = row.text("follows"),
          .conda = row.text("conda"),
          .conda_build = row.text("conda_build"),
          .conda_since = row.version("conda_since"),
          .manifests = row.text("manifests"),
          .debs = row.list<std::string>("debs"),
          .development_debs = row.list<std::string>("development_debs"),
          .conda_packages = row.list<std::string>("conda_packages"),
          .wheel = row.text("wheel"),
          .wheel_index = row.text("wheel_index"),
          .page = row.text("page"),
          .login_file = row.text("login_file")};
}

SourceTable::Toolkit read_toolkit_packages(const Row& row) {
  return {.wanted = row.list<std::string>("wanted"),
          .never = row.list<std::string>("never"),
          .runtime = row.list<std::string>("runtime"),
          .extras = read_lists(row.row("extras")),
          .conda = row.list<std::string>("conda"),
          .conda_runtime = row.list<std::string>("conda_runtime"),
          .wheel_extras = row.list<std::string>("wheel"),
          .wheel_runtime = row.list<std::string>("wheel_runtime"),
          .separate_cublas = row.row("separate_cublas").texts()};
}

Recipe::Adjustment read_adjustment(const Row& row) {
  Recipe::Adjustment adjustment{read_version_rules(row.row("when")), row.required("why"),
                                row.row("set").texts(), row.row("add").texts(),
                                row.list<std::string>("options")};
  for (const auto& edit : row.rows("edits"))
    adjustment.edits.push_back({edit.required("file"), edit.required("old"), edit.text("new")});
  return adjustment;
}

}  // namespace

std::vector<VersionRule> read_version_rules(const Row& row) {
  std::vector<VersionRule> rules;
  for (const auto& [component, versions] : row.texts()) rules.push_back({component, versions});
  return rules;
}

std::vector<Recipe> read_recipes(const Row& file) {
  std::vector<Recipe> recipes;
  for (const auto& row : file.rows("recipe")) {
    recipes.push_back({.name = row.required("name"),
                       .versions = row.text("versions"),
                       .goal = row.text("goal"),
                       .aliases = row.list<std::string>("aliases"),
                       .markers = row.list<std::string>("markers"),
                       .pypi = row.text("pypi"),
                       .git = row.text("git"),
                       .tag = row.text("tag"),
                       .folder = row.text("folder"),
                       .module = row.text("module"),
                       .has_wheels = row.flag("wheels"),
                       .wheel_component = row.text("wheel_component"),
                       .follows = row.text("follows"),
                       .replaces = row.list<std::string>("replaces"),
                       .tools = row.list<std::string>("tools"),
                       .requirements = read_version_rules(row.row("requires")),
                       .min_cuda = row.version("min_cuda"),
                       .lowest_sm = row.number("lowest_sm")});
    for (const auto& adjustment : row.rows("adjust"))
      recipes.back().adjustments.push_back(read_adjustment(adjustment));
  }
  return recipes;
}

const SourceTable::Component* SourceTable::component(std::string_view name) const {
  return first_where(components, [&](const Component& item) {
    return item.name == name || matches_any(name, item.aliases);
  });
}

std::vector<Release> read_releases(const Row& file, const std::string& name) {
  std::vector<Release> releases;
  for (const auto& row : file.rows(name)) releases.push_back(read_release(row));
  return releases;
}

SourceTable read_sources(const Row& file) {
  SourceTable table{.base = file.required("base"),
                    .pythons = read_versions(file, "pythons"),
                    .oldest_conda_gcc = file.version("oldest_conda_gcc"),
                    .toolkit = read_toolkit_packages(file.row("toolkit"))};
  for (const auto& row : file.rows("component")) table.components.push_back(read_component(row));
  for (const auto& row : file.rows("repository")) {
    table.repositories.push_back(
        {row.required("path"), row.required("arch"), row.text("cuda"), row.version("glibc")});
  }
  for (const auto& row : file.rows("key"))
    table.keys.push_back({row.required("file"), row.required("fingerprint")});
  return table;
}

std::vector<SourceTable::Direct> read_direct_archives(const Row& file) {
  std::vector<SourceTable::Direct> archives;
  for (const auto& row : file.rows("archive")) {
    archives.push_back({row.required("name"), row.version("version"), row.version("cuda"),
                        row.required("platform"), row.required("path"), row.required("sha256")});
  }
  return archives;
}

SystemTable read_systems(const Row& file) {
  SystemTable table{.open_since = file.number("open_since"),
                    .pinning_since = file.number("pinning_since")};
  for (const auto& row : file.rows("distribution")) {
    table.distributions.push_back(
        {row.required("matches"), row.required("repository"), row.text("cuda"),
         row.text("signing_key"), row.list<int>("branches"), row.flag("modules"),
         row.list<std::string>("headers"), row.list<std::string>("prepare"), row.version("kernel"),
         row.row("libraries").texts()});
  }
  for (const auto& row : file.rows("packages")) {
    table.packages.push_back(
        {row.required("name"), row.text("versions"), row.list<std::string>("runtime"),
         row.list<std::string>("development"), row.list<std::string>("pinned")});
  }
  return table;
}

}  // namespace cudamedic
