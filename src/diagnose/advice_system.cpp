// Advice that goes through the system's package manager or the shell.

#include <fmt/format.h>

#include "catalog/publishers.hpp"
#include "diagnose/advice.hpp"
#include "diagnose/stacks.hpp"
#include "diagnose/toolkit_choice.hpp"
#include "util/escape.hpp"
#include "util/ranges.hpp"

namespace cudamedic {
namespace {

Steps add_nvidia_repository(const Case& c) {
  const auto& platform = c.machine.platform;
  if (any(c.machine.repositories, [](const auto& item) { return contains(item.url, "cuda"); }))
    return {};
  const auto architecture = server_architecture(platform.architecture);
  const auto base = [&](const std::string& system) {
    return fmt::format("https://developer.download.nvidia.com/compute/cuda/repos/{}/{}/", system,
                       architecture);
  };
  if (platform.distribution == "ubuntu" || platform.distribution == "debian") {
    const std::string keyring = kKeyringPackage;
    const auto system = platform.is_wsl
                            ? "wsl-ubuntu"
                            : platform.distribution + replace_all(platform.release, ".", "");
    return {"wget " + shell_word(base(system) + keyring), as_root(c, "dpkg -i " + keyring),
            as_root(c, "apt update")};
  }
  if (platform.family != "rhel") return {};
  const auto system = (platform.distribution == "fedora" ? "fedora" : "rhel") +
                      Version(platform.release).first(1).text();
  const auto name = "cuda-" + system + ".repo";
  const auto file = shell_word("/etc/yum.repos.d/" + name);
  return {fmt::format("test -e {} || {}", file,
                      as_root(c, "curl -fL -o " + file + " " + shell_word(base(system) + name)))};
}

std::string debian_driver_command(const Case& c, int branch, bool is_open) {
  if (branch == 470) return install_system(c, "nvidia-tesla-470-driver");
  // Debian's own is the one that is there already.
  if (branch == 0 && !is_open)
    return install_system(
        c, c.machine.driver.kernel_version.known() ? "cuda-drivers" : "nvidia-driver");
  return install_system(c, is_open ? "nvidia-open" : fmt::format("cuda-drivers-{}", branch));
}

std::string driver_command(const Case& c, int branch, bool is_open) {
  const auto& platform = c.machine.platform;
  const std::string open_suffix = is_open ? "-open" : "";
  if (platform.family == "debian" && platform.distribution != "debian") {
    if (branch == 0 && !is_open) return as_root(c, "ubuntu-drivers install");
    return install_system(
        c, fmt::format("nvidia-driver-{}{}", branch == 0 ? 580 : branch, open_suffix));
  }
  if (platform.family == "debian") return debian_driver_command(c, branch, is_open);
  if (platform.distribution == "fedora") {
    const auto series = branch == 470 || branch == 390 ? fmt::format("-{}xx", branch) : "";
    return install_system(c, fmt::format("akmod-nvidia{0} xorg-x11-drv-nvidia{0}-cuda", series));
  }
  if (platform.family == "rhel") {
    std::string stream = is_open ? "open-dkms" : "latest-dkms";
    if (branch != 0) stream = fmt::format("{}-{}", branch, is_open ? "open" : "dkms");
    return as_root(c, "dnf module install nvidia-driver:" + stream);
  }
  if (platform.family == "suse") {
    return install_system(c, is_open
                                 ? "nvidia-open-driver-G07-signed-kmp-meta nvidia-compute-utils-G07"
                                 : "nvidia-driver-G06-kmp-meta");
  }
  // Arch's own repository has only the current open module.
  return branch == 0 || is_open ? install_system(c, "nvidia-open") : "";
}

}  // namespace

std::string as_root(const Case& c, const std::string& command) {
  const auto& platform = c.machine.platform;
  return platform.is_superuser && !platform.container.empty() ? command : "sudo " + command;
}

std::string install_system(const Case& c, const std::string& packages) {
  const auto& family = c.machine.platform.family;
  if (family == "debian") return as_root(c, "apt install " + packages);
  if (family == "rhel") return as_root(c, "dnf install " + packages);
  if (family == "suse") return as_root(c, "zypper install " + packages);
  return family == "arch" ? as_root(c, "pacman -S " + packages) : "";
}

std::string install_kernel_headers(const Case& c) {
  const auto& platform = c.machine.platform;
  if (platform.family == "arch") return install_system(c, "linux-headers");
  if (platform.family == "suse") return install_system(c, "kernel-default-devel");
  const std::string stem = platform.family == "rhel" ? "kernel-devel-" : "linux-headers-";
  return install_system(
      c, platform.kernel.empty() ? stem + "$(uname -r)" : shell_word(stem + platform.kernel));
}

Step uninstall_runfile(const Case& c) {
  return Step(as_root(c, "nvidia-uninstall"))
      .with_side_effect(
          "nvidia-uninstall deletes the .run installer's kernel module and libraries, so there is "
          "no "
          "driver, and maybe no desktop, until the packages are installed");
}

Fix grant_device_access(const Case& c, const std::vector<const DeviceNode*>& nodes,
                        const std::string& user) {
  constexpr int kForEveryone = 0006;
  constexpr int kForGroup = 0060;
  const auto& first = *nodes.at(0);
  if ((first.mode & kForEveryone) == kForEveryone)
    return {
        "its mode lets everyone in, so a device cgroup or a security module denies it: ask the "
        "scheduler for a GPU, or start the container again with one"};
  if (first.group != "root" && first.group != "0" && (first.mode & kForGroup) == kForGroup)
    return {"join that group, then log in again",
            {as_root(c, "usermod -aG " + shell_word(first.group) + " " + user)}};
  Strings paths;
  for (const auto* node : nodes) {
    if ((node->mode & kForEveryone) != kForEveryone) paths.push_back(node->path);
  }
  return {"open the nodes to all users, which is the driver's default",
          {Step(as_root(c, "chmod a+rw " + shell_words(paths)))
               .with_side_effect("every user of this machine can then use the GPU")}};
}

Step disable_modprobe_rules(const Case& c, const std::string& file, const Strings& modules) {
  Strings edits;
  for (const auto& rule : c.machine.kernel.rules) {
    if (rule.file == file && has(modules, rule.module))
      edits.push_back(fmt::format("{}s/^/#/", rule.line));
  }
  return Step(as_root(c, fmt::format("sed -i --follow-symlinks '{}' {}", join(edits, "; "),
                                     shell_word(file))))
      .with_side_effect("the module then loads at every boot; the file's other lines stay");
}

Fix install_driver(const Case& c, int branch) {
  const auto& platform = c.machine.platform;
  const auto wanted = branch == 0 ? "NVIDIA's driver" : fmt::format("driver {}", branch);
  if (platform.jetson)
    return {"the driver comes with JetPack", {install_system(c, "nvidia-l4t-cuda")}};
  if (platform.is_wsl)
    return {"install " + wanted + " on Windows, never inside WSL, then restart WSL",
            {"wsl.exe --shutdown"}};
  if (!c.manages_kernel_module())
    return {"install " + wanted + " on the machine that has the GPU", {}};
  bool is_open = false;
  for (const auto& gpu : c.machine.gpus) {
    const auto* generation = gpu_generation(c.catalog, gpu.sm);
    if (generation == nullptr) continue;
    is_open = is_open || generation->module == "open";
    if (generation->last_branch != 0 && (branch == 0 || branch > generation->last_branch))
      branch = generation->last_branch;
  }
  Fix fix{fmt::format("install {}{}, then reboot",
                      branch == 0 ? wanted : fmt::format("driver {}", branch),
                      is_open ? " with the open kernel module" : "")};
  const auto& driver = c.machine.driver;
  const auto command = driver_command(c, branch, is_open);
  const bool is_from_runfile = !driver.runfile_trace.empty();
  // Its installer replaces the old driver itself, so the machine is never left without one.
  if (is_from_runfile && (driver.works() || command.empty())) {
    fix.summary +=
        "; the present driver is from a .run file, so take the new one from "
        "https://www.nvidia.com/drivers";
    return fix;
  }
  const bool needs_repository = contains(command, "dnf module") ||
                                contains(command, "cuda-drivers") ||
                                (platform.distribution == "debian" && is_open);
  if (needs_repository) append(fix.commands, add_nvidia_repository(c));
  if (platform.distribution == "debian") fix.commands.emplace_back(install_kernel_headers(c));
  if (platform.distribution == "fedora") fix.summary = "enable RPM Fusion, " + fix.summary;
  if (command.empty()) fix.summary += "; see https://www.nvidia.com/drivers";
  if (is_from_runfile) fix.commands.push_back(uninstall_runfile(c));
  Step install(command);
  if (driver.version().known() && !is_from_runfile)
    install.side_effect = fmt::format(
        "this takes the place of driver {}; the package manager lists what it would remove, so "
        "decline if a toolkit is among that",
        driver.version());
  append(fix.commands, {install, as_root(c, "reboot")});
  return fix;
}

Fix use_toolkit(const Case& c, const Toolkit& toolkit) {
  Fix fix{fmt::format(
      "use the CUDA {} that is already installed{}", toolkit.version,
      and_correct(c, c.build.home.reason == "PATH" ? "CUDA_HOME" : c.build.home.reason))};
  if (!toolkit.module.empty()) fix.summary += ", or `module load " + toolkit.module + "`";
  const auto* stack = stack_around(c.machine.store, toolkit);
  const auto home = stack == nullptr ? toolkit.path : lasting_path(c.machine.store, *stack);
  fix.commands.push_back(export_step("CUDA_HOME", home));
  if (home != "/usr") fix.commands.push_back(prepend_step("PATH", home + "/bin"));
  for (const auto* name :
       {"CUDA_PATH", "CUDAToolkit_ROOT", "CUDA_TOOLKIT_ROOT", "CUDA_BIN_PATH", "CUDACXX"}) {
    if (c.machine.variable(name) != nullptr) fix.commands.push_back(unset_step(name));
  }
  return fix;
}

Fix install_toolkit(const Case& c, const Version& wanted) {
  const auto& platform = c.machine.platform;
  const auto* packaged = packaged_for(c.catalog, platform);
  const auto oldest = packaged == nullptr ? Version() : find_version(packaged->cuda);
  const bool takes_later =
      !uses_conda(c) && wanted < oldest && !wanted.differs(oldest, 1) && c.suits_goal(oldest);
  const auto cuda = takes_later ? oldest : wanted;
  if (platform.jetson) return {"install JetPack's toolkit", {install_system(c, "nvidia-jetpack")}};
  const auto summary = fmt::format("install the CUDA {} toolkit", cuda);
  // conda-forge has whole toolkits from CUDA 12 on.
  if (uses_conda(c) && cuda >= Version("12")) {
    return {summary + " into the environment",
            {conda_install(c, "cuda-toolkit=" + cuda.text()),
             export_step("CUDA_HOME", c.machine.python->prefix)}};
  }
  Fix fix{
      fmt::format("{}, which leaves the driver alone; `cudamedic install cuda@{}` needs no root",
                  summary, wanted)};
  if (platform.family.empty() || platform.family == "arch" || cuda < oldest) return fix;
  const auto home = fmt::format("/usr/local/cuda-{}.{}", cuda[0], cuda[1]);
  fix.commands = add_nvidia_repository(c);
  append(fix.commands, {install_system(c, fmt::format("cuda-toolkit-{}-{}", cuda[0], cuda[1])),
                        export_step("CUDA_HOME", home), prepend_step("PATH", home + "/bin")});
  return fix;
}

Fix switch_toolkit(const Case& c) {
  const auto* best = best_toolkit(c);
  return best != nullptr && best != c.toolkit ? use_toolkit(c, *best)
                                              : install_toolkit(c, c.wanted_cuda());
}

}  // namespace cudamedic
