#include "build/target.hpp"

#include "formats/package_records.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"
#include "os/reader.hpp"
#include "util/path.hpp"

namespace cudamedic::build {
namespace {

bool has_build_file(const std::string& folder) {
  return any(os::names_in(folder), [](const std::string& name) {
    return matches_any(name, {"setup.py", "pyproject.toml", "CMakeLists.txt", "*.rockspec"});
  });
}

BuildTarget git_target(std::string_view text) {
  if (text.starts_with("git+")) text.remove_prefix(4);
  text = before(text, "#");
  // An @ before the path belongs to a user's name, and a branch's name may hold slashes.
  const auto path = contains(text, "://") ? text.find('/', text.find("://") + 3) : text.find(':');
  const auto at = text.find('@', path == std::string_view::npos ? 0 : path);
  BuildTarget target{.kind = BuildTarget::Kind::git, .location = std::string(text.substr(0, at))};
  if (at != std::string_view::npos) target.commit = text.substr(at + 1);
  target.name = before(file_name(target.location), ".git");
  return target;
}

Result<BuildTarget> index_target(const std::string& text, const Catalog& catalog) {
  const auto name_end = std::min(text.find_first_of("@=<>!~"), text.size());
  BuildTarget target{.name = normal_distribution_name(text.substr(0, name_end)),
                     .versions = text.substr(name_end)};
  if (target.name.empty() || !is_plain_text(text, ".-@=<>!~,*") ||
      (!target.versions.empty() && !find_version(target.versions, 1).known()))
    return fail(text + ": expected a package's name, an archive, a git address or a folder");
  if (matches_any(target.versions, {"@*", "=[0-9]*"}))
    target.versions = "==" + std::string(trim(target.versions, "@=.*")) + ".*";
  const auto version = find_version(target.versions, 1);
  target.recipe = first_where(catalog.recipes(), [&](const Recipe& recipe) {
    return (recipe.name == target.name || matches_any(target.name, recipe.aliases)) &&
           satisfies(version, recipe.versions);
  });
  return target;
}

bool is_surely_a_package(const std::string& text, const Catalog& catalog) {
  const auto target = index_target(text, catalog);
  return target &&
         (!target->versions.empty() || (target->recipe != nullptr && target->name == text));
}

Result<BuildTarget> read_local_target(const std::string& text, const Catalog& catalog) {
  auto reader = os::live_reader(os::current_folder());
  const auto path = reader.real_path(text);
  const bool is_path = contains(text, "/") || text.starts_with('.') ||
                       matches_any(text, {"*.tar*", "*.tgz", "*.zip"});
  if (reader.is_file(text) && is_path)
    return BuildTarget{.kind = BuildTarget::Kind::archive,
                       .name = std::string(before(file_name(path), "-")),
                       .location = path};
  const auto* recipe = path.empty() ? nullptr : recipe_of_folder(path, catalog);
  if (reader.is_folder(text) && (has_build_file(path) || recipe != nullptr)) {
    // A cloned project may hold a folder of that name, which nobody asked to run.
    if (!is_path && is_surely_a_package(text, catalog))
      return fail(
          "{0} is both a package and a folder here; write ./{0} to build the folder, or run this "
          "from another folder to build the package",
          text);
    return BuildTarget{.kind = BuildTarget::Kind::folder,
                       .name = file_name(path),
                       .location = path,
                       .recipe = recipe};
  }
  if (!is_path) return index_target(text, catalog);
  return fail(text + (path.empty()
                          ? ": no such file or folder"
                          : " has no setup.py, pyproject.toml, CMakeLists.txt or rockspec"));
}

}  // namespace

const Recipe* recipe_of_folder(const std::string& folder, const Catalog& catalog) {
  return first_where(catalog.recipes(), [&](const Recipe& recipe) {
    return any(recipe.markers,
               [&](const std::string& file) { return os::path_exists(join_path(folder, file)); });
  });
}

Result<BuildTarget> read_build_target(const std::string& text, const Catalog& catalog) {
  // pip records a local folder as a file:// URL. With git+ in front, the URL is a repository.
  if (text.starts_with("file://") && !contains(text, "@") && !text.ends_with(".git"))
    return read_local_target(percent_decoded(text.substr(7)), catalog);
  if (contains(text, "://") || matches(text, "git@*:*")) {
    auto target = git_target(text);
    if (target.location.starts_with('-') || target.commit.starts_with('-'))
      return fail(text + " is not a git address");
    return target;
  }
  return read_local_target(text, catalog);
}

}  // namespace cudamedic::build
