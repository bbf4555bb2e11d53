// The kernel's side of the driver: modules, what blocks them, and device nodes.

#include "os/identity.hpp"
#include "probe/probes.hpp"
#include "util/path.hpp"

namespace cudamedic::probe {
namespace {

constexpr std::string_view kFirmwareVendor = "8be4df61-93ca-11d2-aa0d-00e098032b8c";
constexpr std::string_view kShimVendor = "605dab50-e046-4300-abb6-3dd810dd8b23";

// Without the four bytes of attributes that precede every value.
std::string efi_value(os::Reader& reader, const std::string& name, std::string_view vendor) {
  const auto bytes =
      reader.optional_text("/sys/firmware/efi/efivars/" + name + "-" + std::string(vendor));
  return bytes.size() > 4 ? bytes.substr(4) : "";
}

// Whether the firmware and shim check signatures; unknown on a machine without EFI variables.
std::optional<bool> secure_boot_state(os::Reader& reader) {
  const auto state = efi_value(reader, "SecureBoot", kFirmwareVendor);
  if (state.empty()) return std::nullopt;
  return state[0] == 1 && !efi_value(reader, "SetupMode", kFirmwareVendor).starts_with('\1') &&
         !efi_value(reader, "MokSBStateRT", kShimVendor).starts_with('\1');
}

// Whether the certificate at `path` is among the machine owner's keys, if both can be read.
std::optional<bool> is_key_enrolled(os::Reader& reader, const std::string& path) {
  const auto key = reader.optional_text(path);
  const auto enrolled = efi_value(reader, "MokListRT", kShimVendor) +
                        reader.optional_text("/sys/firmware/efi/mok-variables/MokListRT");
  if (key.empty() || enrolled.empty()) return std::nullopt;
  return contains(enrolled, key);
}

// Debian calls the modules nvidia-current.ko, nvidia-current-open-uvm.ko, nvidia-tesla-470.ko, ...
std::string module_name(const std::string& file) {
  const auto stem = replace_all(before(file, ".ko"), "_", "-");
  if (!contains(file, ".ko") || !stem.starts_with("nvidia")) return "";
  if (stem.ends_with("-uvm")) return "nvidia-uvm";
  const Strings main_names = {
      "nvidia",       "nvidia-[0-9][0-9][0-9]",       "nvidia-current",   "nvidia-*open",
      "nvidia-tesla", "nvidia-tesla-[0-9][0-9][0-9]", "nvidia-legacy-*xx"};
  return matches_any(stem, main_names) ? "nvidia" : "";
}

std::optional<bool> module_signature(os::Reader& reader, const std::string& path) {
  constexpr std::string_view kMark = "~Module signature appended~\n";
  const auto found = reader.find(path);
  const auto file = reader.open(path);
  if (!path.ends_with(".ko") || !found || !file) return std::nullopt;
  const auto size = found->status.size;
  return size >= kMark.size() &&
         !os::find_in_file(**file, size - kMark.size(), kMark.size(), kMark, kMark.size()).empty();
}

void find_modules(SurveyState& survey, KernelState& kernel) {
  auto& reader = survey.reader;
  const auto& running = survey.machine.platform.kernel;
  const std::string top = reader.is_folder("/lib/modules") ? "/lib/modules" : "/usr/lib/modules";
  for (const auto& release : reader.list(top)) {
    const auto folder = join_path(top, release);
    if (release == running) {
      kernel.has_module_folder = true;
      kernel.has_headers = reader.is_folder(folder + "/build");
    }
    for (const auto* place :
         {"updates/dkms", "updates", "updates/nvidia*", "extra", "extra/nvidia*",
          "extra/drivers/video/nvidia*", "weak-updates", "weak-updates/*", "extramodules",
          "kernel/nvidia*", "kernel/drivers/video", "kernel/drivers/video/nvidia*",
          "kernel/drivers/char/drm", "nvidia*", ""}) {
      for (const auto& path : reader.glob(folder, std::string(place) + "/nvidia*.ko*")) {
        const auto name = module_name(file_name(path));
        if (name.empty() || kernel.module(name, release) != nullptr || !reader.is_file(path))
          continue;
        kernel.modules.push_back({name, release, path, module_signature(reader, path)});
      }
    }
  }
  // A module in any other folder is found through depmod's index.
  if (!kernel.has_module_folder || kernel.module("nvidia", running) != nullptr) return;
  const auto index = reader.text(join_path(top, running) + "/modules.dep");
  for (const auto line : lines(index)) {
    if (!contains(before(line, ":"), "nvidia")) continue;
    const auto path = join_path(join_path(top, running), before(line, ":"));
    const auto name = module_name(file_name(path));
    if (!name.empty() && reader.is_file(path))
      kernel.modules.push_back({name, running, path, module_signature(reader, path)});
  }
}

void find_loaded_modules(os::Reader& reader, KernelState& kernel) {
  const auto listed = "\n" + reader.text("/proc/modules");
  for (const std::string name : {"nvidia", "nvidia_uvm", "nouveau"}) {
    if (contains(listed, "\n" + name + " ") || reader.is_folder("/sys/module/" + name))
      kernel.loaded_modules.push_back(name);
  }
}

void read_modprobe_file(os::Reader& reader, const std::string& file, KernelState& kernel) {
  const auto text = reader.text(file);
  int number = 0;
  for (const auto line : lines(text)) {
    ++number;
    const auto parts = words(before(line, "#"));
    if (parts.size() < 2) continue;
    const auto module = replace_all(parts[1], "_", "-");
    if (module != "nvidia" && module != "nvidia-uvm" && module != "nouveau") continue;
    const auto action = parts.size() == 3 ? file_name(parts[2]) : "";
    const bool is_absolute = (parts[0] == "alias" && action == "off") ||
                             (parts[0] == "install" && (action == "false" || action == "true"));
    if (is_absolute || parts[0] == "blacklist")
      kernel.rules.push_back({module, is_absolute, std::string(trim(line)), file, number});
  }
}

void find_modprobe_rules(os::Reader& reader, KernelState& kernel) {
  Strings names;
  for (const auto& file :
       reader.glob_all({"/etc", "/run", "/usr/lib", "/lib"}, {"modprobe.d/*.conf"})) {
    // A file hides those of its name in later folders.
    if (!has(names, file_name(file))) read_modprobe_file(reader, file, kernel);
    names.push_back(file_name(file));
  }
  const auto command_line = reader.text("/proc/cmdline");
  for (const auto option : words(command_line)) {
    const auto name = before(option, "=");
    if (name != "modprobe.blacklist" && name != "module_blacklist") continue;
    for (const auto module : words(after(option, "="), ",")) {
      if (module != "nvidia" && module != "nouveau") continue;
      kernel.rules.push_back({std::string(module), name == "module_blacklist", std::string(option),
                              "/proc/cmdline", 1});
    }
  }
}

void find_dkms_builds(os::Reader& reader, const std::string& running, KernelState& kernel) {
  for (const auto& folder : reader.glob("/var/lib/dkms", "nvidia*/[0-9]*")) {
    DkmsBuild build{.name = file_name(parent_path(folder)), .version = file_name(folder)};
    if (build.name.starts_with("nvidia-fs") || contains(build.name, "peer")) continue;
    // DKMS moves the log away when a build succeeds.
    const auto log = reader.text(folder + "/build/make.log");
    const auto log_lines = lines(log);
    const auto* error = first_where(log_lines, [](std::string_view line) {
      return contains(line, "error:") || contains(line, "ERROR:") || contains(line, "] Error ");
    });
    if (error != nullptr) {
      build.log = folder + "/build/make.log";
      build.failed_kernel = before(trim(after(log_lines[0], "for kernel ")), " ");
      if (build.failed_kernel.empty()) build.failed_kernel = running;
      build.first_error = trim(*error).substr(0, 200);
    }
    kernel.dkms.push_back(std::move(build));
  }
}

void find_device_nodes(os::Reader& reader, KernelState& kernel) {
  for (const auto& path : reader.glob_all({"/dev"}, {"nvidiactl", "nvidia-uvm", "nvidia[0-9]*",
                                                     "dxg", "nvmap", "nvhost-ctrl-gpu"})) {
    const auto found = reader.find(path);
    if (!found) continue;
    const bool is_usable = reader.tree().permits(found->path, os::Access::read_and_write);
    auto& node = kernel.nodes.emplace_back(DeviceNode{path, is_usable});
    if (is_usable) continue;
    node.group = os::group_name(reader, found->status.group);
    node.mode = static_cast<int>(found->status.mode & 0777U);
  }
  const auto helper = reader.find("/usr/bin/nvidia-modprobe");
  kernel.has_modprobe_helper = helper && (helper->status.mode & 04000U) != 0;
}

void find_signing_state(SurveyState& survey, KernelState& kernel) {
  auto& reader = survey.reader;
  survey.machine.platform.secure_boot = secure_boot_state(reader);
  const auto lockdown = reader.optional_text("/sys/kernel/security/lockdown");
  const auto enforce = reader.optional_text("/sys/module/module/parameters/sig_enforce");
  // Some kernels, such as Arch's, boot securely and still load any module.
  kernel.enforces_signatures =
      enforce.starts_with('Y') ||
      (survey.machine.platform.secure_boot.value_or(false) && !contains(lockdown, "[none]"));
  if (!kernel.enforces_signatures) return;
  for (const auto* key : {"/var/lib/shim-signed/mok/MOK.der", "/var/lib/dkms/mok.pub",
                          "/etc/pki/akmods/certs/public_key.der"}) {
    if (!reader.resolve(key) || kernel.is_key_enrolled.value_or(false)) continue;
    kernel.signing_key = key;
    kernel.is_key_enrolled = is_key_enrolled(reader, key);
  }
}

}  // namespace

void probe_kernel(SurveyState& survey) {
  auto& reader = survey.reader;
  auto& kernel = survey.machine.kernel;
  find_loaded_modules(reader, kernel);
  find_modules(survey, kernel);
  find_modprobe_rules(reader, kernel);
  find_dkms_builds(reader, survey.machine.platform.kernel, kernel);
  find_device_nodes(reader, kernel);
  find_signing_state(survey, kernel);
  for (const auto& trace : survey.catalog.drivers().graphics_switches) {
    if (kernel.graphics_switch || !contains(reader.text(trace.file), trace.holds)) continue;
    kernel.graphics_switch = {trace.tool, trace.file, trace.command};
  }
  kernel.suspends = Version(reader.text("/sys/power/suspend_stats/success"))[0];
}

}  // namespace cudamedic::probe
