#include "build/project_kind.hpp"

#include "os/files.hpp"
#include "os/reader.hpp"
#include "project/project_file.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::build {

std::string rock_name(const std::string& path) {
  auto fields = to_strings(split(before(file_name(path), ".linux"), "-"));
  fields.resize(std::max<std::size_t>(fields.size(), 3) - 2);
  return join(fields, "-");
}

ProjectKind read_project_kind(const std::string& folder) {
  os::Reader reader(os::live_tree(), "/");
  const auto system = project::read_build_system(reader.text(folder + "/pyproject.toml"));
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
