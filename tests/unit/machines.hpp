#pragma once

// Machines as values, for the tests of what is decided about them.

#include "catalog/catalog.hpp"
#include "model/machine.hpp"

namespace cudamedic {

inline const Catalog& test_catalog() {
  static const Catalog catalog;
  return catalog;
}

// Ubuntu 22.04 with one GPU, a working driver, gcc 11 and a Python 3.11 venv.
inline Machine workstation(int sm, const char* driver) {
  Machine machine;
  machine.platform = {.distribution = "ubuntu",
                      .family = "debian",
                      .release = "22.04",
                      .name = "Ubuntu 22.04",
                      .architecture = "x86_64",
                      .glibc = Version("2.35"),
                      .has_c_library = true};
  machine.gpus = {{.name = "GPU", .sm = sm}};
  machine.driver = {
      .kernel_version = Version(driver), .library_version = Version(driver), .is_loaded = true};
  machine.compilers = {{"/usr/bin/g++", "gcc", Version("11.4")}};
  machine.python = {
      .path = "/venv/bin/python", .kind = "venv", .version = Version("3.11"), .prefix = "/venv"};
  return machine;
}

// An empty `cuda` makes a CPU build.
inline Package& add_framework(Machine& machine, const std::string& name, const std::string& version,
                              const char* cuda) {
  return machine.packages.emplace_back(
      Package{.name = name,
              .version = version,
              .framework = name,
              .path = "/venv/lib/site-packages/" + name,
              .installer = "pip",
              .accelerator = Version(cuda).known() ? "cuda" : "cpu",
              .cuda = Version(cuda)});
}

inline Toolkit& add_toolkit(Machine& machine, const std::string& version, const char* max_gcc) {
  const auto path = "/usr/local/cuda-" + version;
  return machine.toolkits.emplace_back(Toolkit{.path = path,
                                               .version = Version(version),
                                               .layout = "nvidia",
                                               .nvcc = path + "/bin/nvcc",
                                               .max_gcc = Version(max_gcc)});
}

}  // namespace cudamedic
