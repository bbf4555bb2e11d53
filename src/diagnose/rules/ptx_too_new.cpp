#include "diagnose/gpu_fit.hpp"
#include "diagnose/rules.hpp"

namespace cudamedic {

void check_ptx_too_new(const Case& c, Report& report) {
  for (const auto* gpu : c.gpus) {
    for (const auto& package : c.machine.packages) {
      const auto [fit, binary] = package_fit(c, package, *gpu);
      if (fit != CodeFit::ptx_too_new) continue;
      auto fix = get_code_for(c, package, *gpu);
      fix.summary = "update the driver, or " + fix.summary;
      report.add(
          Severity::error,
          fmt::format("{} has only PTX for {}, and the driver is too old to compile it",
                      package_text(package), gpu_text(*gpu)),
          {fmt::format("{} holds PTX ISA {}", binary->path, binary->gpu_code.ptx.back().ptx_isa),
           fmt::format("driver {} knows PTX up to {}", c.machine.driver.effective_version(),
                       driver_ptx(c.catalog, c.machine.driver.effective_version()))},
          fix, package.name);
    }
  }
}

}  // namespace cudamedic
