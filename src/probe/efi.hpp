#pragma once

#include <optional>
#include <string>

#include "os/reader.hpp"

namespace cudamedic::probe {

// Whether the firmware and shim check signatures; unknown on a machine without EFI variables.
std::optional<bool> secure_boot_state(os::Reader& reader);

// Whether the certificate at `path` is among the machine owner's keys, if both can be read.
std::optional<bool> is_key_enrolled(os::Reader& reader, const std::string& path);

}  // namespace cudamedic::probe
