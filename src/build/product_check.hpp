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
  std::string metadata;
  bool uses_torch = false;
  bool needs_driver = false;  // To load at all.
};

// Traces a build folder, or a wheel or a rock, which it unpacks into `work`. With `needs_gpu_code`,
// one that has none is at fault.
Result<ProductCheck> check_product(const std::string& path, const std::string& work,
                                   bool needs_gpu_code, const Machine& machine,
                                   const os::Environment& environment, const Catalog& catalog);

}  // namespace cudamedic::build
