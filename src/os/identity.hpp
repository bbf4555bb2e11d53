#pragma once

// This processor, this machine and this process, whatever is being surveyed.

#include <utility>

#include "util/text.hpp"

namespace cudamedic::os {

// The glibc-hwcaps folders that this processor can use, best first.
Strings processor_hwcaps_folders();
// The value of $PLATFORM in this machine's loader.
std::string processor_platform();
// "x86_64" or "aarch64".
std::string processor_architecture();
// The name of the program that started this one.
std::string parent_program();
std::string own_program();
// Distinguishes this machine from others that share its home folders.
std::string machine_identity();
// The user and group that new files get.
std::pair<unsigned, unsigned> own_ids();

}  // namespace cudamedic::os
