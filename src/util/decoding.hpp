#pragma once

// The one place where the bytes of a text file become UTF-8. Readers of files call it, so that
// parsers never see UTF-16 or a byte-order mark.

#include <cstdint>
#include <string>
#include <string_view>

namespace cudamedic::inline util {

enum class Encoding : std::uint8_t { utf8, utf16_little, utf16_big };

// The encoding that a byte-order mark at the start of `bytes` names; without one, `otherwise`.
Encoding marked_encoding(std::string_view bytes, Encoding otherwise = Encoding::utf8);

// Decodes a text piece by piece, and drops its byte-order mark. Invalid UTF-8 is passed on as it
// is, since file names need not be valid. An unpaired UTF-16 surrogate becomes U+FFFD.
class TextDecoder {
 public:
  explicit TextDecoder(Encoding encoding) : encoding_(encoding) {}

  // Decodes, in place, the piece that starts at `start` and ends `text`. The first piece must hold
  // the whole byte-order mark.
  void decode(std::string& text, std::size_t start);

 private:
  Encoding encoding_;
  bool is_at_start_ = true;
  std::string unfinished_;  // The bytes of a UTF-16 character that the last piece cut in two.
};

// A whole file's text.
std::string decode_text(std::string bytes);

}  // namespace cudamedic::inline util
