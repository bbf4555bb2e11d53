
#include "diagnose/rules.hpp"

namespace cudamedic::diagnose {

void check_fabric_manager_unavailable(const Case& c, Report& report) {
  const auto& manager = c.machine.kernel.fabric_manager;
  const auto& driver = c.machine.driver;
  if (manager.switches == 0 || !driver.is_loaded || driver.is_assumed) return;
  const auto& version = driver.kernel_version;
  const bool differs = manager.version.differs(version, 3);
  if (manager.is_running.value_or(true) && !differs) return;
  Sentence state = manager.is_installed ? "is not running" : "is not installed";
  if (differs)
    state = {"is {version}, and must equal the driver's {driver}", manager.version, version};
  const auto package = c.machine.platform.family == "debian"
                           ? fmt::format("'nvidia-fabricmanager-{}={}-*'", version[0], version)
                           : fmt::format("nvidia-fabric-manager-{}", version);
  report.add(
      about_driver(), Severity::error,
      {"the fabric manager {}, so CUDA cannot start (error 802)", state},
      {{"the PCI bus has {switches} NVSwitch devices", manager.switches}},
      {"run the fabric manager of the driver's exact version",
       {differs || !manager.is_installed ? packaging::install_system(c.machine, package) : "",
        packaging::as_root(c.machine, "systemctl enable --now nvidia-fabricmanager")}});
}

}  // namespace cudamedic::diagnose
