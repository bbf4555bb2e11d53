#include "diagnose/rules.hpp"

namespace cudamedic::diagnose {
namespace {

void check_toolkit_parts(const Case& c, Report& report) {
  const auto& toolkit = *c.toolkit;
  const auto nvcc = toolkit.nvcc_version.or_else(toolkit.version).first(2);
  const bool has_other_headers = nvcc.differs(toolkit.header_version, 2);
  if (!has_other_headers && !nvcc.differs(toolkit.runtime_version, 1)) return;
  const auto& other = has_other_headers ? toolkit.header_version : toolkit.runtime_version;
  auto remedy =
      toolkit.layout == "conda"
          ? add_to_conda_toolkit(c, toolkit, "pin every CUDA package to one version",
                                 {"cuda-version=" + nvcc.text(), "cuda-toolkit=" + nvcc.text()})
          : packaging::install_toolkit(c, nvcc);
  if (const auto* best = resolve::best_toolkit(c); best != nullptr && best != &toolkit)
    remedy = meet(suitable_toolkit());
  report.add(about_toolkit(), error_if(c.goal.builds),
             {"in {path}, nvcc is CUDA {nvcc} but the {} {other}", toolkit.path, nvcc,
              has_other_headers ? "headers are" : "runtime is", other.first(2)},
             {c.toolkit_reason(c.build)}, remedy);
}

void check_cmake_cache(const Case& c, Report& report) {
  const auto& folder = c.goal.folder;
  if (!folder || folder->cached_nvcc.empty() || is_within(folder->cached_nvcc, c.toolkit->path) ||
      is_within(folder->cached_nvcc, c.build.home.path))
    return;
  report.add(
      about_project(folder->path), Severity::warning,
      "an earlier build configured this folder with another toolkit",
      {{"{path} names {cached}, and the environment {nvcc}", folder->cmake_cache,
        folder->cached_nvcc, c.toolkit->nvcc}},
      start_clean(parent_path(folder->cmake_cache) == folder->path ? folder->cmake_cache
                                                                   : folder->path + "/build"));
}

// Once C++ is enabled, CMake looks for nvcc beside that compiler before it looks on PATH.
void check_nvcc_beside_compiler(const Case& c, Report& report) {
  const auto* compiler = c.machine.build_tool("compiler");
  const bool enables_cuda =
      c.goal.system == BuildSystem::cmake_language || c.goal.system == BuildSystem::torch_cmake;
  if (!enables_cuda || compiler == nullptr || !c.machine.value_of("CUDACXX").empty()) return;
  const auto* other = first_where(c.machine.toolkits, [&](const Toolkit& toolkit) {
    return toolkit.nvcc == parent_path(compiler->path) + "/nvcc" &&
           toolkit.version.differs(c.toolkit->version, 2);
  });
  if (other == nullptr) return;
  report.add(about_toolkit(), Severity::warning,
             {"CMake may compile with CUDA {other} in place of {cuda}", other->version,
              c.toolkit->version},
             {{"a project that enables C++ before CUDA takes {nvcc}, beside {compiler}",
               other->nvcc, compiler->path},
              c.toolkit_reason(c.build)},
             {"name the nvcc", {packaging::export_line("CUDACXX", c.toolkit->nvcc)}}, other->nvcc);
}

}  // namespace

void check_toolkit_mixed(const Case& c, Report& report) {
  if (c.toolkit == nullptr) return;
  check_toolkit_parts(c, report);
  check_cmake_cache(c, report);
  check_nvcc_beside_compiler(c, report);
  // A project often uses both: CUDA_HOME in setup.py, and PATH in its CMake or make part.
  const auto* by_home = c.machine.build(BuildSystem::torch_extension);
  const auto* by_path = c.machine.build(BuildSystem::cmake_language);
  if (by_home == nullptr || by_path == nullptr || !by_home->has_nvcc) return;
  const auto* chosen = c.machine.toolkit(by_home->toolkit);
  if (chosen == nullptr || !by_home->home.version.differs(by_path->home.version, 2)) return;
  // Only a package with a setup.py of its own is known to read CUDA_HOME as well.
  report.add(about_toolkit(),
             error_if(c.goal.system == BuildSystem::torch_cmake && !c.goal.markers.empty()),
             {"{variable} is CUDA {cuda}, but the nvcc that CMake and the shell find is {nvcc}",
              by_home->home.reason, by_home->home.version, by_path->home.version},
             {c.toolkit_reason(*by_home), c.toolkit_reason(*by_path)},
             c.suits_goal(chosen->version) || resolve::best_toolkit(c) == nullptr
                 ? packaging::use_toolkit(c, *chosen)
                 : meet(suitable_toolkit()));
}

}  // namespace cudamedic::diagnose
