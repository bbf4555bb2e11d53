#include "diagnose/rules.hpp"

namespace cudamedic {

void check_driver_uvm_unavailable(const Case& c, Report& report) {
  const auto& machine = c.machine;
  const auto& kernel = machine.kernel;
  const auto& platform = machine.platform;
  if (!machine.driver.is_loaded || machine.driver.is_assumed || platform.is_wsl ||
      platform.jetson || c.gpus.empty())
    return;
  const std::string message =
      "nvidia-uvm is not available, so CUDA cannot start (\"unknown error\")";
  const auto* node = kernel.node("/dev/nvidia-uvm");
  if (node != nullptr && !node->is_usable) {
    report.add(Severity::error, message, {"this user may not open /dev/nvidia-uvm"},
               grant_device_access(c, {node}, "\"$USER\""));
    return;
  }
  if (!platform.container.empty()) {
    if (node != nullptr) return;
    report.add(Severity::error, message,
               {"the container has /dev/nvidiactl but no /dev/nvidia-uvm, and cannot create it"},
               {"load it on the host, then start the container again with --gpus all",
                {"sudo nvidia-modprobe -u -c 0"}});
    return;
  }
  if (has(kernel.loaded_modules, "nvidia_uvm")) return;

  // Merely not loaded yet is healthy: the first CUDA program loads it.
  const auto* rule = first_where(kernel.rules, [](const auto& item) {
    return item.module == "nvidia-uvm" && item.is_absolute;
  });
  const bool can_load = platform.is_superuser || kernel.has_modprobe_helper;
  if (rule == nullptr && !can_load)
    rule = first_where(kernel.rules, [](const auto& item) { return item.module == "nvidia-uvm"; });
  if (rule != nullptr) {
    report.add(Severity::error, message,
               {fmt::format("{}:{}: {}", rule->file, rule->line, rule->text)},
               {"comment that rule out, then load the module",
                {disable_modprobe_rules(c, rule->file, {"nvidia-uvm"}),
                 as_root(c, "modprobe nvidia-uvm")}});
  } else if (kernel.has_module_folder && kernel.module("nvidia-uvm", platform.kernel) == nullptr &&
             kernel.module("nvidia", platform.kernel) != nullptr) {
    report.add(Severity::error, message,
               {"kernel " + platform.kernel + " has nvidia.ko but no nvidia-uvm.ko"},
               install_driver(c, machine.driver.kernel_version[0]));
  } else if (!can_load && kernel.module("nvidia-uvm", platform.kernel) != nullptr) {
    report.add(Severity::warning,
               "nvidia-uvm is not loaded, and this user's programs cannot load it",
               {"there is no setuid /usr/bin/nvidia-modprobe"},
               {"install the helper that loads it and creates its device node",
                {install_system(c, "nvidia-modprobe")}});
  }
}

}  // namespace cudamedic
