#pragma once

#include <optional>

#include "util/byte_source.hpp"
#include "util/decoding.hpp"

namespace cudamedic::explain {

// A log's bytes as UTF-8, without escape sequences, and with plain quotes and spaces.
class LogText {
 public:
  explicit LogText(ByteSource source) : source_(std::move(source)) {}

  // Appends the next piece to `text`. False when that was the last. Fails on a binary file.
  Result<bool> read(std::string& text);

 private:
  ByteSource source_;
  std::optional<TextDecoder> decoder_;  // Chosen by the first piece.
  std::string unfinished_;              // The start of a sequence that the last piece cut in two.
};

}  // namespace cudamedic::explain
