#pragma once

#include <string>

#include "util/byte_source.hpp"

namespace cudamedic {

// A log's bytes as UTF-8, without escape sequences, and with plain quotes and spaces.
class LogText {
 public:
  explicit LogText(ByteSource source) : source_(std::move(source)) {}

  // Appends the next piece to `text`. False when that was the last. Fails on a binary file.
  Result<bool> read(std::string& text);

 private:
  enum class Encoding : std::uint8_t { undecided, utf8, utf16_little, utf16_big };

  Result<void> choose_encoding(std::string& text, std::size_t start);
  void decode_utf16(std::string& text, std::size_t start);

  ByteSource source_;
  Encoding encoding_ = Encoding::undecided;
  std::string unfinished_;  // The start of a sequence that the last piece cut in two.
};

}  // namespace cudamedic
