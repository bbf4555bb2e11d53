#include "diagnose/rules.hpp"

namespace cudamedic::diagnose {

void check_driver_gpu_unsupported(const Case& c, Report& report) {
  const auto& driver = c.machine.driver;
  if (c.machine.platform.jetson || c.machine.platform.is_wsl) return;
  const auto conflict_with = [&](const Gpu& gpu) {
    return resolve::driver_conflict(gpu, driver.version(), driver.flavour, c.catalog);
  };
  // An old card beside working ones often only drives a screen.
  const bool has_other = any(c.machine.gpus, [&](const Gpu& gpu) {
    return !gpu.is_passed_through() && conflict_with(gpu).empty();
  });
  for (const auto& gpu : c.machine.gpus) {
    const auto conflict = conflict_with(gpu);
    if (conflict.empty()) continue;
    report.add(
        about(gpu), error_if(!has_other),
        {"driver {driver} does not support {gpu}", driver.version(), gpu_text(gpu)}, {conflict},
        has_other ? Remedy{"use the other GPUs, or find one driver branch that supports them all"}
                  : meet(working_driver(driver.version())),
        conflict.text());
  }
}

}  // namespace cudamedic::diagnose
