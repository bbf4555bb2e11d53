#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cudamedic::formats {

// sh stands for bash and zsh too.
enum class ShellSyntax : std::uint8_t { sh, fish, csh };

struct ShellToken {
  // `broken` is a quote, a bracket or a here-document that never ends, and is always the last.
  enum class Kind : std::uint8_t { word, symbol, line_end, broken };

  Kind kind = Kind::word;
  std::string text;  // A word as written, with its quotes; or one of ; ;; & && | || ( )
  int line = 0;
  bool starts_line = false;
};

// Comments, redirections and here-documents are left out.
std::vector<ShellToken> shell_tokens(std::string_view text, ShellSyntax syntax);

}  // namespace cudamedic::formats
