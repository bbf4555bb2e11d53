#pragma once

// `build -e`: the compiled files of a wheel go into the checkout, and Python is pointed at that.

#include "build/pip.hpp"

namespace cudamedic::build {

struct InPlaceInstall {
  // A wheel with the same metadata and scripts, which only puts the checkout on Python's path.
  std::string wheel;
  std::string unpacked;  // The built wheel's files.
  // Where each built file goes, by its path in the wheel.
  std::map<std::string, std::string> destinations;
  Strings undo_commands;  // Shell lines. They work however far the files got.

  // Where these files of the wheel end up. One without a destination keeps its path.
  [[nodiscard]] Strings locations_of(Strings files) const;
};

// `work` is a new folder that has to outlive the installation. What is about to be overwritten is
// copied into `keep`.
Result<InPlaceInstall> prepare_in_place(const std::string& wheel, const std::string& checkout,
                                        const std::string& work, const std::string& keep,
                                        const Pip& pip, const os::Environment& environment);

Result<void> place_files(const InPlaceInstall& install);

// A package that a script started in the checkout would import from there, without these modules.
std::string shadowing_package(const Strings& modules, const std::string& checkout);

}  // namespace cudamedic::build
