#include "diagnose/rules.hpp"

namespace cudamedic {
namespace {

std::string rebuild_boot_image(const Case& c) {
  const auto& family = c.machine.platform.family;
  if (family == "debian") return as_root(c, "update-initramfs -u");
  return as_root(c, family == "arch" ? "mkinitcpio -P" : "dracut --force");
}

void report_no_module(const Case& c, Report& report) {
  const auto& kernel = c.machine.kernel;
  const auto& running = c.machine.platform.kernel;
  Strings others;
  for (const auto& module : kernel.modules) add_once(others, module.kernel);
  Fix fix = install_driver(c, c.machine.driver.library_version[0]);
  if (!kernel.dkms.empty()) {
    fix = {"build the module for this kernel",
           {kernel.has_headers ? "" : install_kernel_headers(c), as_root(c, "dkms autoinstall"),
            as_root(c, "modprobe nvidia")}};
  } else if (!kernel.has_headers && !has(fix.commands, install_kernel_headers(c))) {
    fix.commands.insert(fix.commands.begin(), install_kernel_headers(c));
  }
  report.add(Severity::error, "the driver has no kernel module for the running kernel " + running,
             {others.empty() ? "no nvidia.ko is under /lib/modules"
                             : "nvidia.ko exists only for " + join_as_prose(others),
              kernel.has_headers
                  ? ""
                  : "the headers of this kernel, which building it needs, are not installed"},
             fix);
}

void report_nouveau(const Case& c, Report& report) {
  const bool is_blacklisted =
      any(c.machine.kernel.rules, [](const auto& rule) { return rule.module == "nouveau"; });
  report.add(Severity::error, "nouveau holds the GPU, so NVIDIA's kernel module cannot load",
             {is_blacklisted ? "nouveau is blacklisted, but the boot image still loads it"
                             : "nouveau is loaded, and not blacklisted"},
             {"keep nouveau from loading, then reboot",
              {is_blacklisted ? ""
                              : "echo 'blacklist nouveau' | " +
                                    as_root(c, "tee -a /etc/modprobe.d/blacklist-nouveau.conf"),
               rebuild_boot_image(c), as_root(c, "reboot")}});
}

}  // namespace

void check_driver_not_loaded(const Case& c, Report& report) {
  const auto& machine = c.machine;
  const auto& kernel = machine.kernel;
  if (!c.manages_kernel_module() || machine.driver.is_loaded) return;
  // Some switches take the GPU off the PCI bus altogether.
  if (const auto& graphics = kernel.graphics_switch; graphics && machine.has_driver()) {
    report.add(Severity::error, graphics->tool + " has switched the NVIDIA GPU off",
               {graphics->file + " selects the integrated GPU"},
               {"switch it back on and reboot; the driver itself is fine",
                {graphics->command, as_root(c, "reboot")}});
    return;
  }
  if (!c.lacks_kernel_module()) return;
  if (const auto* rule =
          first_where(kernel.rules, [](const auto& item) { return item.module == "nvidia"; })) {
    const bool is_boot_option = rule->file == "/proc/cmdline";
    report.add(Severity::error, "the driver's kernel module is blacklisted",
               {fmt::format("{}:{}: {}", rule->file, rule->line, rule->text)},
               is_boot_option
                   ? Fix{"remove that option from the kernel's command line, then reboot"}
                   : Fix{"comment that rule out, then load the module",
                         {disable_modprobe_rules(c, rule->file, {"nvidia", "nvidia-uvm"}),
                          rebuild_boot_image(c), as_root(c, "modprobe nvidia")}});
    return;
  }
  const auto* module = kernel.module("nvidia", machine.platform.kernel);
  const bool has_nouveau =
      has(kernel.loaded_modules, "nouveau") ||
      any(machine.gpus, [](const Gpu& gpu) { return gpu.bound_driver == "nouveau"; });
  const bool knows_modules = kernel.has_module_folder || !kernel.modules.empty();
  if (module == nullptr && (knows_modules || !has_nouveau)) {
    report_no_module(c, report);
  } else if (has_nouveau) {
    report_nouveau(c, report);
  } else {
    report.add(
        Severity::error, "the driver is installed, but its kernel module is not loaded",
        {module->path + " exists, and /proc/driver/nvidia does not",
         kernel.enforces_signatures ? "Secure Boot is on, and may not trust the module's signer"
                                    : ""},
        {"load it; if that fails, the kernel's log says why",
         {as_root(c, "modprobe nvidia"), as_root(c, "dmesg") + " | grep -iE 'nvrm|nvidia'"}});
  }
}

}  // namespace cudamedic
