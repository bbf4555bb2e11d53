#pragma once

// Which system packages make up the driver and the toolkit, so that no advice removes one in use.

#include "model/machine.hpp"

namespace cudamedic::resolve {

// The names of the packages that hold files of this driver branch; of any branch for zero.
Strings driver_packages(const Machine& machine, int branch = 0);

// Whether packages hold both the libraries and a kernel module of this driver version.
bool is_driver_packaged(const Machine& machine, const Version& version);

// Whether the package is part of a CUDA toolkit.
bool is_toolkit_package(const Machine& machine, const std::string& name);

// All that a .run file overwrites: the packages of its libraries, module, tools and graphics.
Strings whole_driver_packages(const Machine& machine, const Version& version);

}  // namespace cudamedic::resolve
