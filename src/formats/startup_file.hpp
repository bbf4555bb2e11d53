#pragma once

// What the commands of a shell's start-up file do to variables.

#include <functional>

#include "formats/shell_tree.hpp"

namespace cudamedic::formats {

// Stands for a part of a value that is known only by running the shell.
inline constexpr char kUnknownText = '\x01';

// Put before a value that is known for this shell, and may differ in the next.
inline constexpr char kUncertainMark = '\x03';

// By the file's name; the default is sh.
ShellSyntax syntax_of_file(std::string_view path);

struct ShellAssignment {
  std::string name;  // As written. The `path` of zsh and csh is PATH.
  // For `expand_shell_value`, with a list's items between colons. None unsets the variable.
  std::optional<std::string> value;
  bool is_exported = false;
  bool is_local = false;
  bool is_read_only = false;
};

// The assignments of one simple command, except those that only prefix another command.
std::vector<ShellAssignment> assignments_of(const Strings& command, ShellSyntax syntax);

// The file that a command sources, as written; none for other commands.
std::optional<std::string> sourced_file(const Strings& command);

// A word without its quotes, and with `~`, `$NAME`, `${NAME}`, `${NAME:-default}` and
// `${NAME:+other}` expanded. Any other substitution becomes kUnknownText.
std::string expand_shell_value(std::string_view word,
                               const std::function<std::string(const std::string&)>& lookup,
                               ShellSyntax syntax = ShellSyntax::sh);

struct ShellStatement {
  int line = 0;
  std::string variable;  // Empty for a file that is sourced.
  std::string value;     // Not expanded.
};

// Every assignment and `source` in a file, even those inside conditions.
std::vector<ShellStatement> read_startup_file(std::string_view text,
                                              ShellSyntax syntax = ShellSyntax::sh);

}  // namespace cudamedic::formats
