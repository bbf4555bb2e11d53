#include "build/source_tree.hpp"

#include <sys/stat.h>

#include "formats/fields.hpp"
#include "os/files.hpp"
#include "probe/survey.hpp"
#include "util/path.hpp"

namespace cudamedic::build {
namespace {

constexpr std::size_t kMostSourceFiles = 500'000;

// Even an up-to-date object is stale once torch has changed, so no build product is copied.
bool is_build_product(const std::string& path, bool is_folder) {
  const auto name = file_name(path);
  if (!is_folder) {
    // A library beside a makefile is its product, and any other is one that the project ships.
    const bool is_made =
        matches_any(name, {"*.a", "*.so"}) && os::path_exists(parent_path(path) + "/Makefile");
    return is_made ||
           matches_any(name, {"*.o", "*.cpython-*.so", "*.abi3.so", "CMakeCache.txt", ".ninja_*"});
  }
  const auto inside = os::names_in(path);
  const auto holds = [&](const Strings& patterns) {
    return any(inside, [&](const std::string& item) { return matches_any(item, patterns); });
  };
  return matches_any(name, {"__pycache__", "CMakeFiles", "*.egg-info", ".eggs", ".*.cudamedic"}) ||
         holds({"pyvenv.cfg", "conda-meta"}) ||
         (holds({"CMakeCache.txt"}) && !holds({"CMakeLists.txt"})) ||
         (name == "build" &&
          (inside.empty() || holds({"temp.*", "lib", "lib.*", "bdist.*", "*.o"}) ||
           !os::live_reader().link_target(path).empty())) ||
         (name == "dist" && holds({"*.whl", "*.egg"}));
}

}  // namespace

std::string source_top(const std::string& folder) {
  auto reader = os::live_reader();
  const auto reaches_up = [&](const char* name) {
    return matches_any(
        reader.text(join_path(folder, name)),
        {"*[\"'/ ]..[/\"']*", "*.parent.parent*", "*.parents?[1-9]*", "*dirname(*dirname(*"});
  };
  if (!reaches_up("setup.py") && !reaches_up("pyproject.toml") && !reaches_up("CMakeLists.txt"))
    return folder;
  for (auto top = folder; top.size() > 1; top = parent_path(top)) {
    // A home folder that is kept in git is not a project.
    if (os::path_exists(top + "/.git")) return os::path_exists(top + "/.bashrc") ? folder : top;
  }
  return folder;
}

Result<SourceListing> list_source(const std::string& folder, const std::string& within,
                                  const std::string& own) {
  SourceListing listing;
  for (Strings open = {""}; !open.empty();) {
    const auto parent = open.back();
    open.pop_back();
    for (const auto& name : os::names_in(join_path(folder, parent))) {
      const auto relative = join_path(parent, name);
      const auto path = join_path(folder, relative);
      struct stat status{};
      if (lstat(path.c_str(), &status) != 0 || path == own ||
          is_build_product(path, os::folder_exists(path)))
        continue;
      if (S_ISDIR(status.st_mode)) open.push_back(relative);
      if (!S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode))
        continue;
      listing.files.push_back(S_ISDIR(status.st_mode) ? relative + "/" : relative);
      const bool is_aside = matches_any("/" + relative, {"*/doc/*", "*/docs/*", "*/examples/*",
                                                         "*/samples/*", "*/test/*", "*/tests/*"});
      listing.has_cuda_sources =
          listing.has_cuda_sources || (name.ends_with(".cu") && (!is_aside || !within.empty()));
    }
    if (listing.files.size() > kMostSourceFiles)
      return fail("{} holds over {} files, too many to copy", folder, kMostSourceFiles);
  }
  return listing;
}

Result<void> copy_source(const std::string& folder, const SourceListing& listing,
                         const std::string& copy) {
  auto reader = os::live_reader();
  TRY(os::remove_tree(copy));
  TRY(os::make_folders(copy));
  for (const auto& file : listing.files) {
    const auto path = join_path(folder, file);
    const auto new_path = join_path(copy, file);
    const auto target = file.ends_with('/') ? "" : reader.link_target(path);
    const auto git = file == ".git" ? formats::field(reader.text(path), "gitdir") : "";
    if (!git.empty()) {
      // A submodule names its repository by a relative path.
      TRY(os::save_file(new_path, "gitdir: " + normal_path(join_path(folder, git)) + "\n"));
    } else if (target.empty()) {
      TRY(file.ends_with('/') ? os::make_folders(new_path) : os::copy_file_to(path, new_path));
    } else {
      // A link into the tree must point into the copy, and any other must keep its target.
      const auto end = normal_path(join_path(parent_path(path), target));
      TRY(os::make_link(new_path, is_within(end, folder) ? relative_target(path, end) : end));
    }
  }
  return {};
}

Strings empty_submodules(const std::string& folder) {
  const auto text = os::live_reader().text(folder + "/.gitmodules");
  Strings empty;
  for (const auto line : lines(text)) {
    const auto path = formats::field(trim(line), "path", '=');
    if (!path.empty() && os::names_in(join_path(folder, path)).empty()) empty.push_back(path);
  }
  return empty;
}

std::string rock_name(const std::string& path) {
  auto fields = to_strings(split(before(file_name(path), ".linux"), "-"));
  fields.resize(std::max<std::size_t>(fields.size(), 3) - 2);
  return join(fields, "-");
}

ProjectKind read_project_kind(const std::string& folder) {
  auto reader = os::live_reader();
  const auto system = probe::read_build_system(reader.text(folder + "/pyproject.toml"));
  ProjectKind kind{.backend = system.backend,
                   .backend_path = system.backend_path,
                   .requirements = system.requirements};
  const bool is_setuptools = kind.backend.empty() || kind.backend.starts_with("setuptools.");
  auto rockspecs = reader.glob(folder, "*.rockspec");
  append(rockspecs, reader.glob(folder, "rock*/*.rockspec"));
  if (is_setuptools && os::path_exists(folder + "/setup.py")) {
    kind.tool = ProjectKind::Tool::setup_script;
  } else if (!kind.backend.empty() ||
             (system.has_project && !os::path_exists(folder + "/CMakeLists.txt"))) {
    kind.tool = ProjectKind::Tool::python_backend;
    if (kind.backend.empty()) kind.backend = "setuptools.build_meta";
  } else if (!rockspecs.empty()) {
    // A checkout is of the development version.
    const auto* current = first_where(
        rockspecs, [](const std::string& path) { return contains(file_name(path), "-scm-"); });
    return {ProjectKind::Tool::luarocks,
            (current == nullptr ? rockspecs.back() : *current).substr(folder.size() + 1)};
  } else {
    return {os::path_exists(folder + "/CMakeLists.txt") ? ProjectKind::Tool::cmake
                                                        : ProjectKind::Tool::none};
  }
  if (is_setuptools) append(kind.requirements, {"setuptools", "wheel"});
  return kind;
}

}  // namespace cudamedic::build
