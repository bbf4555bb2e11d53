
#include "diagnose/rules.hpp"

namespace cudamedic::diagnose {
namespace {

Remedy sign_and_enrol(const Case& c, const KernelModule& module) {
  const auto& kernel = c.machine.kernel;
  Remedy remedy{
      "sign the module, and enrol the key by choosing \"Enroll MOK\" during the reboot; or turn "
      "Secure Boot off in the firmware"};
  const auto add = [&](const std::string& command) {
    remedy.commands.emplace_back(packaging::as_root(c.machine, command));
  };
  auto key = kernel.signing_key;
  if (c.machine.platform.distribution == "fedora") {
    if (key.empty()) key = "/etc/pki/akmods/certs/public_key.der";
    add("kmodgenca -a");
    add("akmods --force --rebuild");
  } else {
    const bool is_ubuntu = packaging::is_ubuntu_like(c.machine.platform);
    if (key.empty() && is_ubuntu) add("update-secureboot-policy --new-key");
    if (key.empty()) key = is_ubuntu ? "/var/lib/shim-signed/mok/MOK.der" : "/var/lib/dkms/mok.pub";
    if (module.is_signed == false && !kernel.dkms.empty()) {
      const auto name = shell_word(kernel.dkms.back().name + "/" + kernel.dkms.back().version);
      add("dkms build --force " + name);
      add("dkms install --force " + name);
    } else if (module.is_signed == false) {
      const auto secret = key.substr(0, key.rfind('.')) + (is_ubuntu ? ".priv" : ".key");
      const auto* signer = R"x(/lib/modules/"$(uname -r)"/build/scripts/sign-file)x";
      add(fmt::format("find {} -name 'nvidia*.ko' -exec {} sha256 {} {{}} ';'",
                      shell_word(parent_path(module.path)), signer, shell_words({secret, key})));
    }
  }
  add("mokutil --import " + shell_word(key));
  add("reboot");
  return remedy;
}

}  // namespace

void check_driver_blocked_by_secure_boot(const Case& c, Report& report) {
  const auto& kernel = c.machine.kernel;
  const auto* module = kernel.module("nvidia", c.machine.platform.kernel);
  if (!c.lacks_kernel_module() || !kernel.enforces_signatures || module == nullptr) return;
  // In these cases the kernel never tries to load the module.
  if (kernel.graphics_switch || c.rule_blocking("nvidia") != nullptr) return;
  const bool is_unsigned = module->is_signed == false;
  const bool is_built_here = !contains(module->path, "/kernel/nvidia");
  const bool lacks_key =
      kernel.is_key_enrolled == false || (!kernel.is_key_enrolled && !module->is_signed);
  if (!is_unsigned && !(is_built_here && lacks_key)) return;
  const auto key = kernel.is_key_enrolled ? Sentence("{key} is not enrolled", kernel.signing_key)
                                          : "no enrolled key for it was found";
  report.add(about_driver(), Severity::error,
             "Secure Boot keeps the driver's kernel module from loading",
             {"the kernel loads only signed modules",
              is_unsigned ? Sentence("{path} is not signed", module->path)
                          : Sentence("{path} was built here, and {}", module->path, key)},
             sign_and_enrol(c, *module));
}

}  // namespace cudamedic::diagnose
