#include "diagnose/rules.hpp"

namespace cudamedic::diagnose {
namespace {

std::string rebuild_boot_image(const Case& c) {
  const auto& family = c.machine.platform.family;
  if (family == "debian") return packaging::as_root(c.machine, "update-initramfs -u");
  return packaging::as_root(c.machine, family == "arch" ? "mkinitcpio -P" : "dracut --force");
}

void report_no_module(const Case& c, Report& report) {
  const auto& kernel = c.machine.kernel;
  Strings others;
  for (const auto& module : kernel.modules) add_once(others, module.kernel);
  const Remedy compile{"build the module for this kernel",
                       {kernel.has_headers ? "" : packaging::install_kernel_headers(c.machine),
                        packaging::as_root(c.machine, "dkms autoinstall"),
                        packaging::as_root(c.machine, "modprobe nvidia")}};
  report.add(
      about_driver(), Severity::error,
      {"the driver has no kernel module for the running kernel {kernel}",
       c.machine.platform.kernel},
      {others.empty() ? "no nvidia.ko is under /lib/modules"
                      : Sentence("nvidia.ko exists only for {kernels}", join_as_prose(others)),
       only_if(!kernel.has_headers,
               "the headers of this kernel, which building it needs, are not installed")},
      kernel.dkms.empty() ? meet(working_driver(c.machine.driver.library_version)) : compile);
}

void report_nouveau(const Case& c, Report& report) {
  const bool is_blacklisted = c.rule_blocking("nouveau") != nullptr;
  const auto tee = packaging::as_root(c.machine, "tee -a /etc/modprobe.d/blacklist-nouveau.conf");
  report.add(about_driver(), Severity::error,
             "nouveau holds the GPU, so NVIDIA's kernel module cannot load",
             {is_blacklisted ? "nouveau is blacklisted, but the boot image still loads it"
                             : "nouveau is loaded, and not blacklisted"},
             {"keep nouveau from loading, then reboot",
              {is_blacklisted ? "" : "echo 'blacklist nouveau' | " + tee, rebuild_boot_image(c),
               packaging::as_root(c.machine, "reboot")}});
}

}  // namespace

void check_driver_not_loaded(const Case& c, Report& report) {
  const auto& machine = c.machine;
  const auto& kernel = machine.kernel;
  if (!c.manages_kernel_module() || machine.driver.is_loaded) return;
  // Some switches take the GPU off the PCI bus altogether.
  if (const auto& graphics = kernel.graphics_switch; graphics && machine.has_driver())
    return report.add(about_driver(), Severity::error,
                      {"{tool} has switched the NVIDIA GPU off", graphics->tool},
                      {{"{path} selects the integrated GPU", graphics->file}},
                      {"switch it back on and reboot; the driver itself is fine",
                       {graphics->command, packaging::as_root(c.machine, "reboot")}});
  if (!c.lacks_kernel_module()) return;
  if (const auto* rule = c.rule_blocking("nvidia"))
    return report.add(
        about_driver(), Severity::error, "the driver's kernel module is blacklisted",
        {quote_rule(*rule)},
        rule->file == "/proc/cmdline"
            ? Remedy{"remove that option from the kernel's command line, then reboot"}
            : Remedy{"comment that rule out, then load the module",
                     {disable_modprobe_rules(c, rule->file, {"nvidia", "nvidia-uvm"}),
                      rebuild_boot_image(c), packaging::as_root(c.machine, "modprobe nvidia")}});

  const auto* module = kernel.module("nvidia", machine.platform.kernel);
  const bool has_nouveau = has(kernel.loaded_modules, "nouveau") ||
                           has_with(machine.gpus, &Gpu::bound_driver, "nouveau");
  const bool knows_modules = kernel.has_module_folder || !kernel.modules.empty();
  if (module == nullptr && (knows_modules || !has_nouveau)) return report_no_module(c, report);
  if (has_nouveau) return report_nouveau(c, report);
  report.add(about_driver(), Severity::error,
             "the driver is installed, but its kernel module is not loaded",
             {{"{path} exists, and /proc/driver/nvidia does not", module->path},
              only_if(kernel.enforces_signatures,
                      "Secure Boot is on, and may not trust the module's signer")},
             {"load it; if that fails, the kernel's log says why",
              {packaging::as_root(c.machine, "modprobe nvidia"),
               packaging::as_root(c.machine, "dmesg") + " | grep -iE 'nvrm|nvidia'"}});
}

}  // namespace cudamedic::diagnose
