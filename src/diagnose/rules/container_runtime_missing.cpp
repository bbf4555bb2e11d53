#include "diagnose/rules.hpp"

namespace cudamedic {

void check_container_runtime_missing(const Case& c, Report& report) {
  const auto& tools = c.machine.containers;
  if (tools.has_toolkit || c.machine.gpus.empty() || !c.machine.platform.container.empty() ||
      c.machine.driver.is_assumed)
    return;
  const bool is_configured = !tools.configured_in.empty();
  if (tools.engines.empty() && !is_configured) return;
  Fix fix{"install NVIDIA's Container Toolkit, from its own repository or CUDA's",
          {install_system(c, "nvidia-container-toolkit")}};
  if (has(tools.engines, "docker") || is_configured) {
    append(fix.commands, {Step(as_root(c, "nvidia-ctk runtime configure --runtime=docker"))
                              .with_side_effect("this adds a runtime to /etc/docker/daemon.json"),
                          Step(as_root(c, "systemctl restart docker"))
                              .with_side_effect("restarting Docker stops the running containers")});
  }
  if (has(tools.engines, "podman"))
    fix.commands.push_back(Step(as_root(c, "nvidia-ctk cdi generate --output=/etc/cdi/nvidia.yaml"))
                               .with_side_effect("this overwrites any earlier nvidia.yaml"));
  // Plenty of machines run containers that never want the GPU.
  report.add(error_if(is_configured), "containers cannot be given the GPU",
             {is_configured ? tools.configured_in + " names nvidia-container-runtime"
                            : join_as_prose(tools.engines) + " is installed",
              "NVIDIA's Container Toolkit is not installed"},
             fix);
}

}  // namespace cudamedic
