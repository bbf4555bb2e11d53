#include "diagnose/gpu_fit.hpp"

#include <fmt/format.h>

#include "diagnose/needs.hpp"
#include "packaging/python_packages.hpp"
#include "packaging/shell_lines.hpp"
#include "util/escape.hpp"
#include "util/ranges.hpp"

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

Remedy get_code_for(const Case& c, const Package& package, const Gpu& gpu) {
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

}  // namespace cudamedic::diagnose
