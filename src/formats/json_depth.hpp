#pragma once

#include <string_view>

namespace cudamedic::formats {

inline constexpr int kDeepestJson = 32;

// Copying or printing a JSON value recurses, so text from elsewhere is measured first.
inline bool nests_too_deeply(std::string_view json) {
  int depth = 0;
  bool is_in_string = false;
  for (std::size_t at = 0; at < json.size(); ++at) {
    const char letter = json[at];
    if (letter == '"') is_in_string = !is_in_string;
    if (is_in_string) {
      if (letter == '\\') ++at;
    } else if (letter == '[' || letter == '{') {
      if (++depth > kDeepestJson) return true;
    } else if (letter == ']' || letter == '}') {
      --depth;
    }
  }
  return false;
}

}  // namespace cudamedic::formats
