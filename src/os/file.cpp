#include "os/file.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace cudamedic::os {

std::string read_start(const File& file, std::size_t limit) {
  std::string text;
  std::array<char, 1U << 16U> buffer;  // NOLINT(*-member-init): filled before it is read.
  while (text.size() < limit) {
    const auto wanted = std::min(buffer.size(), limit - text.size());
    const auto count = file.read(text.size(), {buffer.data(), wanted});
    if (count == 0) break;
    text.append(buffer.data(), count);
  }
  return text;
}

std::string find_in_file(const File& file, std::uint64_t offset, std::uint64_t size,
                         std::string_view marker, std::size_t length) {
  constexpr std::size_t kStep = 1U << 16U;
  std::string buffer(kStep + length, '\0');
  for (std::uint64_t at = 0; at < size; at += kStep) {
    const std::string_view piece(buffer.data(), file.read(offset + at, buffer));
    if (piece.empty()) break;
    const auto* found =
        static_cast<const char*>(memmem(buffer.data(), piece.size(), marker.data(), marker.size()));
    if (found == nullptr) continue;
    const auto start = static_cast<std::size_t>(found - buffer.data());
    if (start < kStep) return std::string(piece.substr(start, length));
  }
  return "";
}

}  // namespace cudamedic::os
