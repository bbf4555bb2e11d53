#include "diagnose/package_fit.hpp"
#include "diagnose/rules.hpp"

namespace cudamedic::diagnose {

void check_ptx_too_new(const Case& c, Report& report) {
  for (const auto* gpu : c.gpus) {
    for (const auto& package : c.machine.packages) {
      const auto [fit, binary] = package_fit(c, package, *gpu);
      if (fit != CodeFit::ptx_too_new) continue;
      auto remedy = gpu_code_remedy(c, package, *gpu);
      remedy.summary = "update the driver, or " + remedy.summary;
      report.add(about(package), Severity::error,
                 {"{package} has only PTX for {gpu}, and the driver is too old to compile it",
                  package_text(package), gpu_text(*gpu)},
                 {{"{path} holds PTX ISA {ptx}", binary->path, binary->gpu_code.ptx.back().ptx_isa},
                  {"driver {driver} knows PTX up to {driver_ptx}", c.driver,
                   driver_ptx(c.catalog, c.driver)}},
                 remedy, package.name);
    }
  }
}

}  // namespace cudamedic::diagnose
