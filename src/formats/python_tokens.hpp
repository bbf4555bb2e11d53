#pragma once

#include "util/text.hpp"

namespace cudamedic::formats {

struct PythonToken {
  // A word is a name, a dotted name or a number. A template is an f-string.
  enum class Kind : std::uint8_t { word, string, string_template, symbol };

  Kind kind = Kind::word;
  std::string_view text;  // Of a string, what is between its quotes.
  int depth = 0;          // How many brackets are around it. A bracket is outside itself.

  [[nodiscard]] bool is(std::string_view other) const {
    return (kind == Kind::word || kind == Kind::symbol) && text == other;
  }
};

// One logical line, or its part between semicolons.
struct PythonStatement {
  std::size_t indent = 0;
  std::vector<PythonToken> tokens;  // Never empty.
};

// Comments are left out. The tokens point into `source`.
std::vector<PythonStatement> python_statements(std::string_view source);

}  // namespace cudamedic::formats
