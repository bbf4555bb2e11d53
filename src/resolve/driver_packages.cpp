#include "resolve/driver_choice.hpp"

namespace cudamedic::resolve {

Strings driver_packages(const Machine& machine, int branch) {
  Strings names;
  for (const auto& package : machine.system_packages) {
    if (package.driver.known() && (branch == 0 || package.driver[0] == branch))
      names.push_back(package.name);
  }
  return names;
}

Strings whole_driver_packages(const Machine& machine, const Version& version) {
  Strings names;
  for (const auto& package : machine.system_packages) {
    if (package.driver.known() || package.holds_module ||
        !Version(package.version).or_else(Version("0")).differs(version, 2))
      names.push_back(package.name);
  }
  return names;
}

bool is_driver_packaged(const Machine& machine, const Version& version) {
  const auto has_library = [&](const SystemPackage& package) {
    return package.holds_library && package.driver == version;
  };
  // The name of a prebuilt module's file has no version, but its package's name has the branch.
  const auto has_module = [&](const SystemPackage& package) {
    return package.holds_module &&
           (package.driver.known() ? package.driver == version
                                   : contains(package.name, "-" + version.first(1).text()));
  };
  return any(machine.system_packages, has_library) && any(machine.system_packages, has_module);
}

bool is_toolkit_package(const Machine& machine, const std::string& name) {
  return matches_any(name, {"cuda-toolkit*", "cuda-nvcc*", "cuda-cudart*", "nvidia-cuda-toolkit*",
                            "nvidia-cuda-dev", "cuda-libraries*", "cuda-nvrtc*", "libcudart*",
                            "libcublas*", "libcufft*", "libcurand*", "libcusolver*", "libcusparse*",
                            "libnvrtc*", "libnvjitlink*"}) ||
         any(machine.toolkits, [&](const Toolkit& toolkit) {
           return toolkit.owner.is_system() && toolkit.owner.package == name;
         });
}

}  // namespace cudamedic::resolve
