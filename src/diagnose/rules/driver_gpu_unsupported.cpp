#include "diagnose/rules.hpp"

namespace cudamedic {
namespace {

struct Objection {
  std::string text;
  int branch = 0;  // One that would do; zero for the current one.
};

std::optional<Objection> driver_objection(const Case& c, const Gpu& gpu, const Version& version) {
  const auto* generation = gpu_generation(c.catalog, gpu.sm);
  if (generation == nullptr) return std::nullopt;
  const auto& name = generation->name;
  const auto& flavour = c.machine.driver.flavour;
  if (generation->last_branch != 0 && version[0] > generation->last_branch) {
    return Objection{
        fmt::format("support for {} GPUs ended with driver {}", name, generation->last_branch),
        generation->last_branch};
  }
  if (version.known() && version[0] < generation->first_branch) {
    return Objection{
        fmt::format("{} GPUs need driver {} or later", name, generation->first_branch)};
  }
  if (flavour.empty() || generation->module.empty() || flavour == generation->module)
    return std::nullopt;
  return Objection{fmt::format("{} GPUs need the {} kernel module, and the {} one is loaded", name,
                               generation->module, flavour),
                   version[0]};
}

}  // namespace

void check_driver_gpu_unsupported(const Case& c, Report& report) {
  const auto& driver = c.machine.driver;
  if (c.machine.platform.jetson || c.machine.platform.is_wsl) return;
  const auto version = driver.version();
  const auto works = [&](const Gpu& gpu) {
    return !gpu.is_passed_through() && !driver_objection(c, gpu, version);
  };
  for (const auto& gpu : c.machine.gpus) {
    const auto objection =
        gpu.is_passed_through() ? std::nullopt : driver_objection(c, gpu, version);
    if (!objection) continue;
    // An old card beside working ones often only drives a screen.
    const bool has_other = any(c.machine.gpus, works);
    report.add(
        error_if(!has_other), fmt::format("driver {} does not support {}", version, gpu_text(gpu)),
        {objection->text},
        has_other ? Fix{"use the other GPUs, or find one driver branch that supports them all"}
                  : install_driver(c, objection->branch),
        objection->text);
  }
}

}  // namespace cudamedic
