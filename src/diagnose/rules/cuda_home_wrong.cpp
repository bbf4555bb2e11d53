#include "diagnose/rules.hpp"

namespace cudamedic::diagnose {
namespace {

Sentence cuda_home_fault(const Case& c, const BuildPrediction& build) {
  const auto& path = build.home.path;
  const auto* named = c.machine.toolkit(build.toolkit);
  if (build.has_nvcc && named != nullptr) {
    if (!named->can_build()) return "names a toolkit without CUDA's headers";
    const auto* best = resolve::best_toolkit(c);
    return only_if(named->lacks("cublas_v2.h") && best != nullptr && !best->lacks("cublas_v2.h"),
                   "names a toolkit without cublas_v2.h");
  }
  if (build.has_nvcc) return {};
  if (path.ends_with('\r'))
    return "ends in a carriage return: the file that sets it has Windows line endings";
  if (contains(path, ":")) return "is a list, and must be one folder";
  if (matches_any(file_name(path), {"bin", "nvcc", "lib64", "lib", "include"}))
    return "must name the toolkit's top folder";
  if (normal_path(path) == "/usr/local/cuda" && c.machine.is_default_link_dangling)
    return {"names a link to {path}, which is gone", c.machine.default_link_target};
  return named == nullptr ? "names no CUDA toolkit" : "names a folder without bin/nvcc";
}

}  // namespace

void check_cuda_home_wrong(const Case& c, Report& report) {
  const auto* build = c.machine.build(BuildSystem::torch_extension);
  if (build == nullptr || !build->home.reason.starts_with("CUDA_")) return;
  const auto fault = cuda_home_fault(c, *build);
  const auto& name = build->home.reason;
  // Runtime-only images set it for the sake of the libraries.
  const bool has_compiler = any(c.machine.toolkits, &Toolkit::can_build);
  if (fault.empty() || (!has_compiler && !build->toolkit.empty())) return;
  // CMake does not read CUDA_HOME.
  report.add(
      about_variable(name), error_if(c.goal.builds && !c.builds_with_cmake()),
      {"{variable} {}", name, fault},
      {c.setting(name), only_if(!build->has_nvcc, {"{path} does not exist",
                                                   join_path(build->home.path, "bin/nvcc")})},
      has_compiler ? meet(suitable_toolkit())
                   : Remedy{"unset it until a toolkit is installed" + and_correct(c.machine, name),
                            {packaging::unset_line(name)}});
}

}  // namespace cudamedic::diagnose
