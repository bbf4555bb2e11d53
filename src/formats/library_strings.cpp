#include "formats/library_strings.hpp"

namespace cudamedic::formats {
namespace {

constexpr std::string_view kSuffix = ".so";

// Like find(kSuffix), and several times faster where dots are common.
std::size_t find_suffix(std::string_view bytes, std::size_t from) {
  // Blocks of a fixed size, which compilers turn into vector instructions.
  for (constexpr std::size_t kBlock = 64; from + kBlock + 2 <= bytes.size(); from += kBlock) {
    const auto block = bytes.substr(from);
    std::uint8_t differs = UINT8_MAX;
    for (std::size_t at = 0; at < kBlock; ++at) {
      const auto mismatch = [&](std::size_t ahead) {
        return static_cast<unsigned>(static_cast<std::uint8_t>(block[at + ahead]) ^
                                     static_cast<std::uint8_t>(kSuffix[ahead]));
      };
      differs =
          std::min(differs, static_cast<std::uint8_t>(mismatch(0) | mismatch(1) | mismatch(2)));
    }
    if (differs == 0) break;
  }
  return bytes.find(kSuffix, from);
}

}  // namespace

Pieces library_names_in(std::string_view bytes) {
  constexpr std::size_t kLongestStem = 64;
  Pieces names;
  for (std::size_t at = 0; at < bytes.size();) {
    const auto suffix = find_suffix(bytes, at);
    if (suffix == std::string_view::npos) break;
    auto start = suffix;
    while (start > 0 && suffix - start < kLongestStem &&
           (is_word_character(bytes[start - 1]) || bytes[start - 1] == '-'))
      --start;
    at = bytes.find_first_not_of(".0123456789", suffix + 3);
    // Text may come before it, since linkers store a string as the end of a longer one.
    const auto name = bytes.substr(start, at - start);
    if (at < bytes.size() && bytes[at] == '\0' && name.starts_with("lib") && !name.ends_with('.'))
      names.push_back(name);
  }
  return names;
}

}  // namespace cudamedic::formats
