#include "project/project_file.hpp"

#include "catalog/toml_row.hpp"
#include "util/ranges.hpp"

namespace cudamedic::project {
namespace {

constexpr int kProjectFormat = 1;

Project read_settings(const Row& file) {
  if (file.number("format") > kProjectFormat) throw DataError("a newer cudamedic wrote it");
  for (const auto& key : file.keys()) {
    if (key != "format" && key != "needs" && key != "source")
      throw DataError(fmt::format(
          R"('{}' is no setting; write needs = ["cuda@12.4", "cudnn@9"], and perhaps source)",
          key));
  }
  Project project{.needs = file.list<std::string>("needs"), .source = file.text("source")};
  if (project.needs.empty()) throw DataError(R"(it lacks a line such as needs = ["cuda@12.4"])");
  if (!project.source.empty() && !has(part_source::kSources, project.source))
    throw DataError("source must be nvidia, conda-forge or pypi");
  return project;
}

}  // namespace

Result<Project> read_project_file(const std::string& path, std::string_view text) {
  try {
    auto project = read_toml(path, text, read_settings);
    project.path = path;
    return project;
  } catch (const DataError& error) {
    return fail(error.what());
  }
}

PythonBuildSystem read_build_system(std::string_view text) {
  try {
    return read_toml("", text, [](const Row& file) {
      const auto row = file.row("build-system");
      return PythonBuildSystem{row.text("build-backend"), row.list<std::string>("backend-path"),
                               row.list<std::string>("requires"), file.has("project")};
    });
  } catch (const DataError&) {
    return {};
  }
}

std::string write_project_file(const Project& project) {
  return fmt::format("format = {}\nneeds = [\"{}\"]\n{}", kProjectFormat,
                     join(project.needs, "\", \""),
                     project.source.empty() ? "" : "source = \"" + project.source + "\"\n");
}

}  // namespace cudamedic::project
