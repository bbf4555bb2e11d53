#include "setup/source_packages.hpp"

#include "os/command.hpp"
#include "os/files.hpp"
#include "os/sha256.hpp"
#include "store/unpacker.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"

namespace cudamedic::setup {
namespace {

Result<ReadSource> read_fetched(const std::string& folder, const std::string& location,
                                const Strings& extras, const Context& context) {
  auto reader = os::live_reader();
  project::FileReader files(reader, folder, context.machine.platform.architecture);
  // A fault in a package's files is for its own build to report.
  auto package = project::read_source_package(files, folder, context.catalog)
                     .value_or(project::SourcePackage{.folder = folder});
  for (const auto& extra : extras) append(package.file.pins, package.extras[extra]);
  auto source = describe_source(package, location);
  std::erase_if(source.requirements, [](const FileRequirement& pin) {
    return pin.name == "python" || pin.is_conda() || pin.location.starts_with('/');
  });
  return source;
}

Result<ReadSource> read_archive(const formats::PackageLink& link, const std::string& name,
                                const std::string& location, const Context& context) {
  const auto path = TRY(fetch_file(link, context.downloads.folder + "/sources/" + name, context));
  const auto folder =
      TRY(build::fetch_source({.kind = build::BuildTarget::Kind::archive, .location = path},
                              context.machine, context.catalog, context.downloads));
  // Some archives have no top folder.
  if (os::names_in(folder).empty()) TRY(store::unpack_tree(path, store::kPlainTree, folder));
  const auto inner = before(after(location, "subdirectory="), "&");
  auto source = TRY(read_fetched(normal_path(folder + "/" + normal_path("/" + std::string(inner))),
                                 location, {}, context));
  source.planned.archive = path;
  source.planned.hashes = {TRY(os::sha256_of_file(path))};
  return source;
}

Result<ReadSource> read_repository(const FileRequirement& pin, const Context& context) {
  auto target = TRY(build::read_build_target(pin.location, context.catalog));
  const auto top =
      TRY(build::fetch_source(target, context.machine, context.catalog, context.downloads));
  const auto head =
      TRY(os::run_captured({"git", "-C", top, "rev-parse", "HEAD"}, context.environment));
  const auto* recipe = build::recipe_of_folder(top, context.catalog);
  std::string inner(before(after(pin.location, "subdirectory="), "&"));
  if (inner.empty() && recipe != nullptr) inner = recipe->folder;
  const auto location = fmt::format("git+{}@{}{}{}", target.location, trim(head.output),
                                    inner.empty() ? "" : "#subdirectory=", inner);
  auto source = TRY(read_fetched(normal_path(top + "/" + normal_path("/" + inner)), location,
                                 pin.extras, context));
  // pip leaves such a checkout in place, and its setup.py may then list no packages at all.
  source.planned.is_in_place = pin.is_editable && !source.planned.is_extension;
  if (source.planned.name == file_name(source.planned.folder)) source.planned.name = pin.name;
  return source;
}

}  // namespace

ReadSource describe_source(const project::SourcePackage& package, const std::string& location) {
  auto reader = os::live_reader();
  const auto code = package.compiles_cuda ? project::list_code(reader, package.folder) : Strings();
  const auto cuda_files = std::ranges::count_if(code, [](const std::string& path) {
    return path.ends_with(".cu") && !project::is_aside(path);
  });
  return {{.name = package.name,
           .version = package.version,
           .location = location,
           .folder = package.folder,
           .build_requirements = package.build_requirements,
           .modules = package.modules,
           .cuda_files = static_cast<int>(cuda_files),
           .is_extension = package.compiles_cuda || (package.compiles && package.builds_with_torch),
           .needs_environment = package.needs_environment},
          package.file.pins,
          package.compiles};
}

FileRequirements build_needs(const PlannedSource& source) {
  if (!source.needs_environment) return {};
  auto pins = formats::read_requirements_text(join(source.build_requirements, "\n")).pins;
  // `build` brings its own tools, but compiles against the environment's torch and numpy.
  std::erase_if(pins, [&](const FileRequirement& pin) {
    return !pin.location.empty() ||
           (source.is_extension && pin.name != "torch" && pin.name != "numpy");
  });
  for (auto& pin : pins) {
    if (pin.name == "torch" || pin.name == "numpy") pin.specifiers.clear();
  }
  if (!source.is_extension) append(pins, {{"setuptools"}, {"wheel"}});
  return pins;
}

bool is_within_sources(const std::string& address, const Context& context) {
  const auto is_here = [](std::string_view place) {
    return matches_any(place, {"/*", "file://*"});
  };
  if (!context.sources.is_confined() || context.is_offline() || is_here(address)) return true;
  if (!address.starts_with("git+")) return false;
  // git's insteadOf is the user's own choice of a mirror.
  const auto target = build::read_build_target(address, context.catalog);
  if (!target) return false;
  const auto asked = os::run_captured({"git", "ls-remote", "--get-url", "--", target->location},
                                      context.environment);
  const auto real = asked && asked->status == 0 ? trim(asked->output) : target->location;
  return is_here(real) || real != target->location;
}

Result<ReadSource> read_index_source(const std::string& name, const std::string& version,
                                     PackageIndex& index, const Context& context) {
  const auto link = TRY(index.source_archive(name, version));
  auto source = TRY(read_archive(link, name, "", context));
  source.planned.name = name;
  source.planned.version = version;
  return source;
}

Result<ReadSource> read_direct_source(const FileRequirement& pin, const Context& context) {
  if (!is_within_sources(pin.location, context))
    return fail(
        Error::Kind::refused,
        "{} takes {} from {}, which --source does not include; {}leave out --source, or add "
        "--without {}",
        pin.origin, pin.name, public_url(pin.location),
        pin.location.starts_with("git+") ? "point git at a clone with its insteadOf setting, " : "",
        shell_word(pin.name));
  if (matches_any(pin.location, {"git+*", "git://*"})) return read_repository(pin, context);
  const auto address = before(pin.location, "#");
  const std::string sha256(before(after(pin.location, "sha256="), "&"));
  auto source = TRY(
      read_archive({file_name(percent_decoded(before(address, "?"))), std::string(address), sha256},
                   fmt::format("{:016x}", stable_hash(address)), pin.location, context));
  if (source.planned.name == file_name(source.planned.folder)) source.planned.name = pin.name;
  return source;
}

Result<ReadSource> read_recipe_source(const FileRequirement& pin, const Context& context) {
  const auto version =
      names_one_version(pin.specifiers) ? find_version(pin.specifiers, 1) : Version();
  const auto* recipe = first_where(context.catalog.recipes(), [&](const Recipe& item) {
    return (item.name == pin.name || matches_any(pin.name, item.aliases)) &&
           satisfies(version, item.versions);
  });
  if (recipe == nullptr || recipe->git.empty())
    return fail(Error::Kind::absent, "it has no recipe");
  const bool has_tag =
      !recipe->tag.empty() && (version.known() || !contains(recipe->tag, "{version}"));
  auto direct = pin;
  direct.location = "git+" + recipe->git +
                    (has_tag ? "@" + replace_all(recipe->tag, "{version}", version.text()) : "");
  return read_direct_source(direct, context);
}

}  // namespace cudamedic::setup
