#pragma once

#include "util/result.hpp"

namespace cudamedic::os {

// In lower-case hexadecimal.
std::string sha256_of(std::string_view bytes);
Result<std::string> sha256_of_file(const std::string& path);

}  // namespace cudamedic::os
