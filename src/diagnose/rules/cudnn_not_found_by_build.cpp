#include "diagnose/development_files.hpp"
#include "diagnose/rules.hpp"

namespace cudamedic::diagnose {

void check_cudnn_not_found_by_build(const Case& c, Report& report) {
  if (has(c.goal.libraries, "cudnn") &&
      report_unusable_library(c, report, "cudnn", Severity::error))
    return;
  const auto* build = c.torch_cmake_build();
  if (build == nullptr || !build->needs_cudnn) return;
  const bool has_header = !build->cudnn_header.path.empty();
  if (has_header && !build->cudnn_library.path.empty()) return;
  // Most extensions build with setuptools, which does not ask for cuDNN.
  const auto severity = error_if(c.builds_with_cmake());
  if (report_unusable_library(c, report, "cudnn", severity)) return;

  const auto& cudnn = *buildable_library(c, "cudnn");
  const auto prefix = parent_path(parent_path(cudnn.header));
  Sentences evidence = {{"cuDNN {version} is under {path}, where they do not look for {file}",
                         cudnn.version(), prefix, has_header ? "libcudnn.so" : "cudnn.h"}};
  for (const auto& variable : c.machine.variables) {
    if (variable.name.starts_with("CUDNN") && !has(build->cudnn_variables, variable.name))
      evidence.push_back({"they do not read {}", c.setting(variable.name)});
  }
  Remedy remedy{"name it in a variable that this torch reads"};
  // CMake ignores the first in a project that asks for a version before 3.12.
  for (const std::string name : {"CUDNN_ROOT", "CUDNN_ROOT_DIR"}) {
    if (has(build->cudnn_variables, name))
      remedy.commands.push_back(packaging::export_line(name, prefix));
  }
  if (remedy.commands.empty())
    remedy = {remedy.summary + ", and build in a clean folder",
              {packaging::export_line("CUDNN_INCLUDE_DIR", parent_path(cudnn.header)),
               packaging::export_line("CUDNN_LIBRARY", parent_path(cudnn.path))}};
  report.add(
      about_library("cudnn"), severity,
      {"the CMake files of {package} need cuDNN, and will not find it", package_text(*c.torch)},
      evidence, remedy);
}

}  // namespace cudamedic::diagnose
