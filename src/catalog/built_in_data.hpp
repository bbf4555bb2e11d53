#pragma once

// The files of data/, as compiled in. The build generates the definitions.

#include <map>
#include <span>
#include <string_view>

namespace cudamedic::inline catalog {

// The top-level tables, by name without the ending.
const std::map<std::string_view, std::string_view>& built_in_data();

struct BuiltInSignature {
  std::string_view file;      // Below data/.
  std::string_view keys;      // Each ends in a NUL.
  std::string_view document;  // TOML: the file's `unless`, and the table `signature`.
};
std::span<const BuiltInSignature> built_in_signatures();

struct BuiltInComponent {
  std::string_view file;                   // Below data/.
  std::string_view description, releases;  // TOML: all but `releases`, and that table.
};
std::span<const BuiltInComponent> built_in_components();

}  // namespace cudamedic::inline catalog
