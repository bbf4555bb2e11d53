
#include "catalog/compatibility.hpp"
#include "packaging/plan_commands.hpp"
#include "packaging/remedies.hpp"
#include "packaging/shell_lines.hpp"
#include "packaging/system_packages.hpp"
#include "util/escape.hpp"

namespace cudamedic::packaging {
namespace {

ShellLines from_nvidias_repository(const resolve::Situation& c,
                                   const resolve::DriverChoice& driver) {
  const auto& machine = c.machine;
  auto commands = add_nvidia_repository(machine, c.catalog, false);
  const auto* distribution = packaged_for(c.catalog, machine.platform);
  const bool is_debian = machine.platform.family == "debian";
  if (distribution != nullptr && !distribution->prepare.empty())
    commands.emplace_back(install_system(machine, shell_words(distribution->prepare)));
  if (!is_debian && (distribution == nullptr || distribution->has_modules)) {
    commands.emplace_back(as_root(machine, "dnf module install " + driver_stream(driver)));
    return commands;
  }
  commands.emplace_back(install_kernel_headers(machine));
  if (!is_debian && driver.branch != 0)
    append(commands,
           {install_system(machine, "'dnf-command(versionlock)'"),
            as_root(machine, fmt::format("dnf versionlock add '*nvidia*{}*'", driver.branch))});
  for (const auto& name : driver_package_names(driver, machine.platform, c.catalog))
    commands.emplace_back(install_system(machine, name));
  return commands;
}

// The last of them installs the driver itself. None where the distribution does not package it.
ShellLines driver_commands(const resolve::Situation& c, const resolve::DriverChoice& driver) {
  const auto& machine = c.machine;
  const auto& platform = machine.platform;
  if (!driver.own_package.empty())
    return {install_kernel_headers(machine), install_system(machine, driver.own_package)};
  if (is_ubuntu_like(platform)) {
    if (driver.branch == 0) return {as_root(machine, "ubuntu-drivers install")};
    return {machine.kernel.has_headers ? "" : install_kernel_headers(machine),
            install_system(machine, driver_package_names(driver, platform, c.catalog).back())};
  }
  if (platform.distribution == "fedora") {
    const auto series =
        driver.branch == 470 || driver.branch == 390 ? fmt::format("-{}xx", driver.branch) : "";
    return {install_system(machine,
                           fmt::format("akmod-nvidia{0} xorg-x11-drv-nvidia{0}-cuda", series))};
  }
  if (platform.family == "debian" || platform.family == "rhel")
    return from_nvidias_repository(c, driver);
  if (platform.family == "suse")
    return {install_system(
        machine, driver.is_open ? "nvidia-open-driver-G07-signed-kmp-meta nvidia-compute-utils-G07"
                                : "nvidia-driver-G06-kmp-meta")};
  // Arch's own repository has only the current open module.
  if (platform.family != "arch" || (driver.branch != 0 && !driver.is_open)) return {};
  return {install_system(machine, "nvidia-open")};
}

// Only where `install --system` would make the very same choice.
void add_install_shortcut(Remedy& remedy, const resolve::Situation& c,
                          const resolve::DriverChoice& driver) {
  const Requirement branch{"driver", series_range(Version::of({driver.branch}))};
  const auto plan =
      plan_stack({.requirements = {branch}, .is_for_system = true}, c.machine, c.catalog);
  if (plan.component("driver") == nullptr || !driver.own_package.empty()) return;
  remedy.specs = {spec_text(branch)};
  if (c.machine.driver.runfile_trace.empty() &&
      driver.is_open == resolve::driver_of_branch(driver.branch, c.machine, c.catalog).is_open)
    remedy.shortcut = "cudamedic install --system " + spec_text(branch);
}

}  // namespace

ShellLine uninstall_runfile(const Machine& machine) {
  return ShellLine(as_root(machine, "nvidia-uninstall"))
      .with_side_effect(
          "nvidia-uninstall deletes the .run installer's kernel module and libraries, so there is "
          "no driver, and maybe no desktop, until the packages are installed");
}

Remedy driver_remedy(const resolve::Answers& answers) {
  const auto& c = answers.after;
  const auto& machine = c.machine;
  const auto driver = answers.driver.value_or(resolve::DriverChoice());
  if (machine.platform.jetson)
    return {"the driver comes with JetPack", {install_system(machine, "nvidia-l4t-cuda")}};
  if (machine.platform.is_wsl)
    return {"install NVIDIA's driver on Windows, never inside WSL, then restart WSL",
            {"wsl.exe --shutdown"}};
  if (!c.manages_kernel_module())
    return {"install NVIDIA's driver on the machine that has the GPU"};

  Remedy remedy{
      fmt::format("{}install {}{}, then reboot",
                  machine.platform.distribution == "fedora" ? "enable RPM Fusion, " : "",
                  driver.branch == 0 ? "NVIDIA's driver" : fmt::format("driver {}", driver.branch),
                  driver.is_open ? " with the open kernel module" : "")};
  auto commands = driver_commands(c, driver);
  const bool is_from_runfile = !machine.driver.runfile_trace.empty();
  // That installer replaces the old driver itself, so the machine is never left without one.
  if (commands.empty() || (is_from_runfile && machine.driver.works())) {
    remedy.summary += is_from_runfile
                          ? "; the present driver is from a .run file, so take the new one from "
                          : "; see ";
    remedy.summary += "https://www.nvidia.com/drivers";
    return remedy;
  }
  if (machine.driver.version().known() && !is_from_runfile)
    commands.back().side_effect = fmt::format(
        "this takes the place of driver {}; the package manager lists what it would remove, so "
        "decline if a toolkit is among that",
        machine.driver.version());
  if (is_from_runfile) commands.insert(commands.end() - 1, uninstall_runfile(machine));
  remedy.commands = commands;
  add_install_shortcut(remedy, c, driver);
  for (const auto& name : answers.outdated)
    add_part(remedy, "; that driver is too old for the installed build, so also ",
             framework_remedy(answers, name));
  remedy.commands.emplace_back(as_root(machine, "reboot"));
  return remedy;
}

}  // namespace cudamedic::packaging
