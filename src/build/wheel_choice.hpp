#pragma once

// Which published wheels are worth a download, as far as their names tell.

#include "formats/wheel_links.hpp"
#include "model/machine.hpp"

namespace cudamedic::build {

// What a wheel has to have been built for.
struct WheelNeeds {
  Version python;
  bool is_free_threaded = false;
  std::string processor;
  Version glibc;
  Version torch, cuda;            // Unknown without a torch, and without one for CUDA.
  std::optional<bool> cxx11_abi;  // That of torch's own libraries.
};

// The machine must have a Python.
WheelNeeds wheel_needs(const Machine& machine);

// An address of data/wheels.toml with all but {version} filled in. It gives two where it depends on
// the C++ ABI and that is unknown.
Strings filled_addresses(const std::string& pattern, const std::string& name,
                         const WheelNeeds& needs);

// The wheels of that package and those versions that pip would install here, and whose labels name
// no other torch, CUDA or C++ ABI. The newest come first.
std::vector<formats::PackageLink> suitable_wheels(std::vector<formats::PackageLink> links,
                                                  const std::string& name,
                                                  const std::string& versions,
                                                  const WheelNeeds& needs);

}  // namespace cudamedic::build
