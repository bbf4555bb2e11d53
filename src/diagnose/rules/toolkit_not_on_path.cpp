#include "diagnose/rules.hpp"

namespace cudamedic::diagnose {

void check_toolkit_not_on_path(const Case& c, Report& report) {
  const auto& machine = c.machine;
  // A service or a notebook that compiles nothing needs no nvcc.
  if (!c.goal.builds && !machine.context.is_shell()) return;
  // Wheels bring nvcc for their own use.
  const auto* installed = first_where(machine.toolkits, [&](const Toolkit& toolkit) {
    return toolkit.can_build() &&
           (c.goal.builds || (toolkit.layout != "wheel" && toolkit.layout != "conda" &&
                              toolkit.module.empty() && !toolkit.owner.is_store()));
  });
  const auto* language = machine.build(BuildSystem::cmake_language);
  if (installed == nullptr || language == nullptr) return;
  const auto* best = resolve::best_toolkit(c);
  const auto& toolkit = best != nullptr ? *best : *installed;
  // If nothing is to be built, do not suggest a download.
  const auto remedy = c.goal.builds ? meet(suitable_toolkit()) : packaging::use_toolkit(c, toolkit);
  const auto add = [&](Severity severity, const Sentence& message, const Sentences& evidence) {
    report.add(about_toolkit(), severity, message, evidence, remedy);
  };
  const Sentence found("{path} is CUDA {cuda}", toolkit.nvcc, toolkit.version);

  if (c.build.home.reason == "CUDACXX" && !c.build.has_nvcc)
    return add(Severity::error, "CUDACXX names no nvcc, so CMake stops",
               {c.setting("CUDACXX"), found});
  if (c.goal.builds && c.build.is_lone_link && c.toolkit != nullptr && !c.builds_with_cmake() &&
      c.build.home.reason == "PATH")
    return add(Severity::error,
               "the nvcc on PATH is a link, through which it cannot find its own parts",
               {{"{path}/bin/nvcc links to {nvcc}", c.build.home.path, c.toolkit->nvcc},
                "it then stops with \"cicc: not found\""});
  const bool is_named = c.build.home.reason.starts_with("CUDA");
  if (!c.build.has_nvcc && !is_named)
    return add(
        error_if(c.goal.builds), "a CUDA toolkit is installed, but builds will not find it",
        {found, "no nvcc is on PATH",
         only_if(machine.is_default_link_dangling,
                 {"/usr/local/cuda links to {path}, which is gone", machine.default_link_target})});
  // spconv enables CMake's CUDA language, which never looks in /usr/local/cuda.
  const bool needs_path = c.goal.system == BuildSystem::torch_cmake;
  if (language->has_nvcc || (is_named && !needs_path)) return;
  add(error_if(needs_path), "nvcc is not on PATH",
      {found,
       "torch falls back on /usr/local/cuda, but the shell and CMake's CUDA language do not"});
}

}  // namespace cudamedic::diagnose
