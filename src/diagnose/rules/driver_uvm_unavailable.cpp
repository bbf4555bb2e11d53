#include "diagnose/rules.hpp"

namespace cudamedic::diagnose {
namespace {

// Only a try of CUDA proves it. A program that has loaded the driver and then left the GPU alone
// hints at it.
void check_after_suspend(const Case& c, Report& report) {
  const auto& kernel = c.machine.kernel;
  const auto& program = c.machine.program;
  const bool has_given_up = program && program->has_loaded_driver && program->uses_gpu == false;
  if (kernel.suspends == 0 || (kernel.is_cuda_wedged ? !*kernel.is_cuda_wedged : !has_given_up))
    return;
  const bool is_proven = kernel.is_cuda_wedged.has_value();
  report.add(about_driver(), error_if(is_proven),
             {"nvidia-uvm {} wedged since a suspend", is_proven ? "has been" : "may have been"},
             {{"the machine has been suspended {count} since it started",
               counted(static_cast<std::size_t>(kernel.suspends), "time")},
              is_proven ? "cuInit gives \"unknown error\""
                        : "the program loaded the driver, and then left the GPU alone"},
             {"stop every CUDA program, reload the module, and start them again",
              {ShellLine(packaging::as_root(c.machine, "rmmod nvidia_uvm"))
                   .with_side_effect("rmmod refuses while a program holds the GPU, and stops none"),
               packaging::as_root(c.machine, "modprobe nvidia_uvm")}});
}

}  // namespace

void check_driver_uvm_unavailable(const Case& c, Report& report) {
  const auto& machine = c.machine;
  const auto& kernel = machine.kernel;
  const auto& platform = machine.platform;
  if (!machine.driver.is_loaded || machine.driver.is_assumed || platform.is_wsl ||
      platform.jetson || c.gpus.empty())
    return;
  const auto fails = [&](const Sentence& reason, const Remedy& remedy) {
    report.add(about_driver(), Severity::error,
               "nvidia-uvm is not available, so CUDA cannot start (\"unknown error\")", {reason},
               remedy);
  };
  const auto* node = kernel.node("/dev/nvidia-uvm");
  if (node != nullptr && !node->is_usable)
    return fails("this user may not open /dev/nvidia-uvm",
                 grant_device_access(c, {node}, "\"$USER\""));
  if (!platform.container.empty() && node == nullptr)
    return fails("the container has /dev/nvidiactl but no /dev/nvidia-uvm, and cannot create it",
                 {"load it on the host, then start the container again with --gpus all",
                  {"sudo nvidia-modprobe -u -c 0"}});
  if (has(kernel.loaded_modules, "nvidia_uvm")) return check_after_suspend(c, report);
  if (!platform.container.empty()) return;

  // It is normal for the module not to be loaded yet: the first CUDA program loads it.
  const auto* rule = first_where(kernel.rules, [](const auto& item) {
    return item.module == "nvidia-uvm" && item.is_absolute;
  });
  const bool can_load = platform.is_superuser || kernel.has_modprobe_helper;
  if (rule == nullptr && !can_load) rule = c.rule_blocking("nvidia-uvm");
  if (rule != nullptr) {
    fails(quote_rule(*rule), {"comment that rule out, then load the module",
                              {disable_modprobe_rules(c, rule->file, {"nvidia-uvm"}),
                               packaging::as_root(c.machine, "modprobe nvidia-uvm")}});
  } else if (kernel.has_module_folder && kernel.module("nvidia-uvm", platform.kernel) == nullptr &&
             kernel.module("nvidia", platform.kernel) != nullptr) {
    fails({"kernel {kernel} has nvidia.ko but no nvidia-uvm.ko", platform.kernel},
          packaging::restore_module(c, platform.kernel, "nvidia-uvm")
              .value_or(meet(working_driver(machine.driver.kernel_version))));
  } else if (!can_load && kernel.module("nvidia-uvm", platform.kernel) != nullptr) {
    report.add(about_driver(), Severity::warning,
               "nvidia-uvm is not loaded, and this user's programs cannot load it",
               {"there is no setuid /usr/bin/nvidia-modprobe"},
               {"install the helper that loads it and creates its device node",
                packaging::restore_package(c.machine, "nvidia-modprobe")});
  }
}

}  // namespace cudamedic::diagnose
