#include "util/decoding.hpp"

#include <locale>

namespace cudamedic::inline util {
namespace {

// Appends `units` to `text` as UTF-8, and returns how many it used: all but a last high surrogate.
// The standard library converts them, because iconv needs modules that a bare container lacks.
std::size_t append_utf16(std::string& text, std::u16string_view units) {
  using Converter = std::codecvt<char16_t, char8_t, std::mbstate_t>;
  const auto& converter = std::use_facet<Converter>(std::locale::classic());
  std::u8string buffer(units.size() * 3, u8'\0');
  const char16_t* next = units.data();
  while (true) {
    std::mbstate_t state{};
    char8_t* end = nullptr;
    const auto result = converter.out(state, next, units.data() + units.size(), next, buffer.data(),
                                      buffer.data() + buffer.size(), end);
    text.append(reinterpret_cast<const char*>(buffer.data()),
                static_cast<std::size_t>(end - buffer.data()));
    if (result != Converter::error) return static_cast<std::size_t>(next - units.data());
    text += "\uFFFD";
    ++next;
  }
}

}  // namespace

Encoding marked_encoding(std::string_view bytes, Encoding otherwise) {
  if (bytes.starts_with("\xFF\xFE")) return Encoding::utf16_little;
  return bytes.starts_with("\xFE\xFF") ? Encoding::utf16_big : otherwise;
}

void TextDecoder::decode(std::string& text, std::size_t start) {
  if (encoding_ != Encoding::utf8) {
    const auto bytes = unfinished_ + text.substr(start);
    const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(bytes[at]); };
    const std::size_t high = encoding_ == Encoding::utf16_little ? 1 : 0;
    std::u16string units;
    for (std::size_t at = 0; at + 1 < bytes.size(); at += 2)
      units += static_cast<char16_t>((byte(at + high) * 256) + byte(at + 1 - high));
    text.resize(start);
    unfinished_ = bytes.substr(2 * append_utf16(text, units));
  }
  constexpr std::string_view kMark = "\uFEFF";
  if (is_at_start_ && text.compare(start, kMark.size(), kMark) == 0)
    text.erase(start, kMark.size());
  is_at_start_ = false;
}

std::string decode_text(std::string bytes) {
  TextDecoder(marked_encoding(bytes)).decode(bytes, 0);
  return bytes;
}

}  // namespace cudamedic::inline util
