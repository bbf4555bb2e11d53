#pragma once

#include "catalog/catalog.hpp"
#include "model/machine.hpp"
#include "os/environment.hpp"
#include "util/result.hpp"

namespace cudamedic::build {

struct ProductCheck {
  std::optional<Finding> fault;
  GpuCode gpu_code;
  Strings modules;  // The compiled ones, as Python imports them.
  Strings files;    // A wheel's compiled files, from site-packages.
  // What its modules need and the loader does not find, less the driver: for each library, a
  // module that needs it.
  std::map<std::string, std::string> missing_libraries;
  std::string metadata;
  bool uses_torch = false;
  bool needs_driver = false;  // To load at all.
};

// Traces a build folder, or a wheel or a rock, which it unpacks into `work`. With `needs_gpu_code`,
// one that has none is at fault.
Result<ProductCheck> check_product(const std::string& path, const std::string& work,
                                   bool needs_gpu_code, const Machine& machine,
                                   const os::Environment& environment, const Catalog& catalog);

// Traces compiled files of the machine's Python where they are. Its `fault` leaves out the GPU
// code.
ProductCheck check_files(const Strings& files, const Machine& machine,
                         const os::Environment& environment, const Catalog& catalog);

// What keeps this code from running on one of the machine's GPUs.
std::optional<Finding> code_fault(const GpuCode& code, const Machine& machine,
                                  const Catalog& catalog);

// Whether the output of a failed import says that there is no driver or no GPU.
bool shows_missing_gpu(std::string_view output);

}  // namespace cudamedic::build
