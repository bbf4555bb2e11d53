#pragma once

// conda's specs and environment files.

#include "formats/pins.hpp"

namespace cudamedic::formats {

// Adds channel::name=version=build, or the same with spaces.
void add_conda_spec(PinFile& file, std::string_view spec);
// Adds a channel. One such as nvidia/label/cuda-11.8.0 also pins CUDA.
void add_conda_channel(PinFile& file, std::string_view channel);
// The exact package at an address that ends in .conda or .tar.bz2.
std::optional<FileRequirement> conda_file_requirement(std::string_view address);

// Fails on YAML that has no list of dependencies.
Result<PinFile> read_environment_yaml(std::string_view text);

// The versions that a pixi.lock has for this conda platform, such as linux-64.
PinFile read_pixi_lock(std::string_view text, std::string_view platform);

}  // namespace cudamedic::formats
