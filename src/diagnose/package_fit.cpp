#include "diagnose/package_fit.hpp"

#include "diagnose/remedies.hpp"
#include "packaging/python_packages.hpp"
#include "packaging/shell_lines.hpp"
#include "util/escape.hpp"

namespace cudamedic::diagnose {

PackageFit package_fit(const Case& c, const Package& package, const Gpu& gpu) {
  PackageFit best;
  if (gpu.sm == 0 || !package.uses_cuda()) return best;
  for (const auto& binary : package.binaries) {
    if (binary.gpu_code.empty()) continue;
    const auto fit = code_fit(c.catalog, binary.gpu_code, gpu.sm,
                              driver_ptx(c.catalog, c.machine.driver.effective_version()));
    if (best.binary == nullptr || fit < best.fit) best = {.fit = fit, .binary = &binary};
  }
  return best;
}

Remedy gpu_code_remedy(const Case& c, const Package& package, const Gpu& gpu) {
  const auto* component = c.catalog.planned_component(package.framework);
  if (component != nullptr && component->follows == "torch") {
    const bool is_torch_at_fault =
        c.torch == nullptr || package_fit(c, *c.torch, gpu).fit > CodeFit::compiled_at_start;
    return meet(cuda_build_of(is_torch_at_fault ? "torch" : package.framework));
  }
  const bool is_built_here = package.installer == "luarocks" || package.framework.empty() ||
                             any(package.binaries, &Binary::uses_torch);
  if (&package == c.torch || !is_built_here)
    return meet(cuda_build_of(package.framework == "cumm" ? "spconv" : package.framework));
  auto remedy = packaging::rebuild(c.machine, package);
  remedy.commands.insert(remedy.commands.begin(),
                         packaging::export_line("TORCH_CUDA_ARCH_LIST", capability_text(gpu.sm)));
  return remedy;
}

Sentence companion_conflict(const Case& c, const Package& package) {
  const auto* component = c.catalog.planned_component(package.framework);
  if (c.torch == nullptr || package.is_hidden || component == nullptr ||
      component->follows != "torch")
    return {};
  std::string wanted;
  if (const auto* stated = find_named(package.dependencies, "torch")) {
    wanted = stated->specifiers;
  } else if (const auto* release =
                 find_release(c.catalog, package.framework, Version(package.version));
             release != nullptr && release->needs.contains("torch")) {
    wanted = release->needs.at("torch");
  }
  // Patch releases of torch keep their ABI, and builds from source carry arbitrary tags.
  const Version torch(c.torch->version);
  if (!satisfies(torch, wanted) && find_version(wanted).differs(torch, 2))
    return {"it was built for torch {torch}", find_version(wanted)};
  const bool differs =
      package.cuda.differs(c.torch->cuda, package.framework == "torchaudio" ? 2 : 1);
  return only_if(
      package.uses_cuda() && differs,
      {"it was built with CUDA {cuda}, and torch with {torch_cuda}", package.cuda, c.torch->cuda});
}

}  // namespace cudamedic::diagnose
