#include "diagnose/gpu_fit.hpp"

#include <fmt/format.h>

#include "diagnose/advice.hpp"
#include "util/escape.hpp"
#include "util/ranges.hpp"

namespace cudamedic {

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

Fix get_code_for(const Case& c, const Package& package, const Gpu& gpu) {
  const bool is_torch_at_fault = c.torch == nullptr || &package == c.torch ||
                                 package_fit(c, *c.torch, gpu).fit > CodeFit::compiled_at_start;
  if (package.framework.starts_with("torch"))
    return is_torch_at_fault ? install_torch(c) : install_companion(c, package);
  const bool is_built_here = package.installer == "luarocks" ||
                             any(package.binaries, &Binary::uses_torch) ||
                             package.framework.empty();
  if (!is_built_here) {
    const bool is_dropped =
        toolkit_support(c.catalog, package.cuda, gpu.sm) == TargetSupport::dropped;
    if (is_dropped)
      return {fmt::format("install a build for a CUDA before {}, which dropped this GPU",
                          package.cuda[0])};
    return {fmt::format("install a release that supports sm_{}", gpu.sm),
            {pip(c, "install", "--upgrade " + shell_word(package.name))
                 .with_side_effect("this replaces " + package_text(package) +
                                   " by its newest release")}};
  }
  auto fix = rebuild(c, package);
  fix.commands.insert(fix.commands.begin(),
                      export_step("TORCH_CUDA_ARCH_LIST", capability_text(gpu.sm)));
  return fix;
}

}  // namespace cudamedic
