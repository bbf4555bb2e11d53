#pragma once

#include <span>
#include <string_view>

namespace cudamedic {

struct BuiltInSignature {
  std::string_view file;      // Below data/.
  std::string_view keys;      // Each ends in a NUL.
  std::string_view document;  // TOML: the file's `unless`, and the table `signature`.
};

// In the order of their files. cmake/index_signatures.cpp generates the definition.
std::span<const BuiltInSignature> built_in_signatures();

}  // namespace cudamedic
