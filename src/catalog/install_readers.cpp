// TOML to the tables that installing and building read.

#include "catalog/table_readers.hpp"
#include "catalog/toml_row.hpp"
#include "version/requirement.hpp"

namespace cudamedic::inline catalog {
namespace {

std::map<std::string, Strings> read_lists(const Row& row) {
  std::map<std::string, Strings> lists;
  for (const auto& key : row.keys()) lists[key] = row.strings(key);
  return lists;
}

SourceTable::Toolkit read_toolkit_packages(const Row& row) {
  return {.wanted = row.strings("wanted"),
          .never = row.strings("never"),
          .runtime = row.strings("runtime"),
          .extras = read_lists(row.row("extras")),
          .conda = row.strings("conda"),
          .conda_runtime = row.strings("conda_runtime"),
          .wheel_extras = row.strings("wheel"),
          .wheel_runtime = row.strings("wheel_runtime"),
          .separate_cublas = row.row("separate_cublas").texts()};
}

Recipe::Adjustment read_adjustment(const Row& row) {
  Recipe::Adjustment adjustment{read_requirements_table(row.row("when")), row.required("why"),
                                row.row("set").texts(), row.row("add").texts(),
                                row.strings("options")};
  for (const auto& edit : row.rows("edits"))
    adjustment.edits.push_back({edit.required("file"), edit.required("old"), edit.text("new")});
  return adjustment;
}

}  // namespace

std::vector<Requirement> read_requirements_table(const Row& row) {
  std::vector<Requirement> rules;
  for (const auto& [component, versions] : row.texts()) rules.push_back({component, versions});
  return rules;
}

std::vector<Recipe> read_recipes(const Row& file) {
  std::vector<Recipe> recipes;
  for (const auto& row : file.rows("recipe")) {
    recipes.push_back({.name = row.required("name"),
                       .versions = row.text("versions"),
                       .goal = row.text("goal"),
                       .aliases = row.strings("aliases"),
                       .markers = row.strings("markers"),
                       .pypi = row.text("pypi"),
                       .git = row.text("git"),
                       .tag = row.text("tag"),
                       .folder = row.text("folder"),
                       .module = row.text("module"),
                       .has_wheels = row.flag("wheels"),
                       .wheel_component = row.text("wheel_component"),
                       .follows = row.text("follows"),
                       .replaces = row.strings("replaces"),
                       .tools = row.strings("tools"),
                       .requirements = read_requirements_table(row.row("requires")),
                       .min_cuda = row.version("min_cuda"),
                       .lowest_sm = row.number("lowest_sm")});
    for (const auto& adjustment : row.rows("adjust"))
      recipes.back().adjustments.push_back(read_adjustment(adjustment));
  }
  return recipes;
}

std::vector<Port> read_ports(const Row& file) {
  file.allow_only("source port");
  return file.each("port", [](const Row& row) {
    row.allow_only(
        "name why files has lacks uses unless error at_error edits include define add recompile "
        "tools optional");
    const auto read_edit = [](const Row& edit) {
      return Port::Edit{edit.required("old"), edit.text("new")};
    };
    const bool needs_uses = !row.has("edits") && !row.flag("at_error");
    return Port{.name = row.required("name"),
                .why = row.required("why"),
                .file_kinds = row.has("files") ? row.strings("files") : Strings{"c++"},
                .has = row.strings("has"),
                .lacks = row.strings("lacks"),
                .uses = needs_uses ? row.required("uses") : row.text("uses"),
                .unless = row.text("unless"),
                .error = row.flag("at_error") ? row.required("error") : row.text("error"),
                .is_at_error = row.flag("at_error"),
                .edits = row.each("edits", read_edit),
                .includes = row.strings("include"),
                .definitions = row.text("define"),
                .variables = row.row("add").texts(),
                .recompiles = row.flag("recompile"),
                .tools = row.strings("tools"),
                .is_optional = row.flag("optional")};
  });
}

SourceTable read_sources(const Row& file) {
  file.allow_only("source base oldest_conda_gcc toolkit repository key");
  SourceTable table{.base = file.required("base"),

                    .oldest_conda_gcc = file.version("oldest_conda_gcc"),
                    .toolkit = read_toolkit_packages(file.row("toolkit"))};

  const auto format_of = [](const Row& row) {
    return row.flag("rpm") ? SourceTable::Format::rpm : SourceTable::Format::apt;
  };
  for (const auto& row : file.rows("repository"))
    table.repositories.push_back({row.required("path"), row.required("arch"), row.text("cuda"),
                                  row.version("glibc"), format_of(row)});
  for (const auto& row : file.rows("key"))
    table.keys.push_back({row.required("file"), row.required("fingerprint"), format_of(row)});
  return table;
}

std::vector<SourceTable::Direct> read_direct_archives(const Row& file) {
  return file.each("archive", [](const Row& row) {
    return SourceTable::Direct{
        row.required("name"), row.version("version"), row.version("cuda"), row.required("platform"),
        row.required("path"), row.required("sha256"), row.size("size"),    row.version("glibc")};
  });
}

std::vector<ListedWheelPlace> read_wheel_places(const Row& file) {
  file.allow_only("source place");
  const auto fields =
      words("name version torch torch_minor torch_digits cuda cuda_major abi python processor");
  return file.each("place", [&](const Row& row) {
    row.allow_only("source packages addresses versions torch third_party");
    ListedWheelPlace place{.addresses = row.strings("addresses"),
                           .versions = row.text("versions"),
                           .torch = row.text("torch"),
                           .third_party = row.text("third_party")};
    for (const auto& name : row.strings("packages"))
      place.packages.push_back(normal_distribution_name(name));
    for (const auto& address : place.addresses) {
      for (auto rest = after(address, "{"); !rest.empty(); rest = after(rest, "{")) {
        if (!has(fields, before(rest, "}")))
          throw DataError(fmt::format("an address cannot hold {{{}}}", before(rest, "}")));
      }
    }
    return place;
  });
}

SystemTable read_systems(const Row& file) {
  file.allow_only("source open_since pinning_since distribution");
  SystemTable table{.open_since = file.number("open_since"),
                    .pinning_since = file.number("pinning_since")};
  for (const auto& row : file.rows("distribution")) {
    table.distributions.push_back(
        {row.required("matches"), row.required("repository"), row.text("cuda"),
         row.text("signing_key"), row.list<int>("branches"), row.flag("modules"),
         row.strings("headers"), row.strings("prepare"), row.version("kernel"),
         row.row("libraries").texts(), row.row("own_drivers").texts(), row.version("own_cuda")});
  }
  return table;
}

}  // namespace cudamedic::inline catalog
