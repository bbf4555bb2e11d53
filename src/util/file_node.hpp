#pragma once

#include <cstdint>
#include <string>

namespace cudamedic::inline util {

// What stands at a path.
struct FileNode {
  enum class Kind : std::uint8_t { absent, file, link, folder, special };

  Kind kind = Kind::absent;
  unsigned mode = 0;
  unsigned user = 0;
  unsigned group = 0;
  // A link's target, or a file's bytes. For a file that is only moved, its size and date.
  std::string content;

  bool operator==(const FileNode&) const = default;
};

}  // namespace cudamedic::inline util
