#pragma once

// The control flow of a shell script. It is read, and never run.

#include "formats/shell_tokens.hpp"
#include "util/text.hpp"

namespace cudamedic::formats {

struct ShellNode {
  enum class Kind : std::uint8_t {
    command,    // Its words.
    sequence,   // Its children, in turn.
    both,       // A && B
    either,     // A || B
    negation,   // ! A
    pipeline,   // A | B | ...
    subshell,   // ( A ), or A &
    branch,     // The condition, then the two bodies.
    for_each,   // The words are the variable and the items; the child is the body.
    repeat,     // The condition of a while or until, then the body.
    selection,  // The word is the subject of a case; the children are its arms.
    arm,        // The words are its patterns; the child is the body.
    function,   // The words are its name and options; the child is the body.
  };

  Kind kind = Kind::sequence;
  int line = 0;
  bool starts_line = false;
  Strings words;
  std::vector<ShellNode> children;
};

struct ShellScript {
  ShellNode body;      // All that precedes any error.
  int error_line = 0;  // Of the first syntax error; zero when there is none.
};

ShellScript read_shell_script(std::string_view text, ShellSyntax syntax);

}  // namespace cudamedic::formats
