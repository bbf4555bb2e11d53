#pragma once

// The variables of a shell whose start-up files are followed without being run, and the conditions
// that can be decided from them.

#include "formats/startup_file.hpp"
#include "repair/new_shell.hpp"

namespace cudamedic::repair {

using formats::ShellSyntax;

class ShellVariables {
 public:
  // What the files do not set is taken from `inherited`, and is uncertain in a condition.
  ShellVariables(const ShellStart& start, const os::Environment& inherited);

  // With kUnknownText and kUncertainMark in it.
  [[nodiscard]] std::string get(const std::string& name) const;
  [[nodiscard]] std::string expand(std::string_view word, ShellSyntax syntax) const;
  // The word's value in this very shell; none when only running it would tell.
  [[nodiscard]] std::optional<std::string> resolve(std::string_view word, ShellSyntax syntax) const;

  void assign(const std::string& name, std::optional<std::string> value, bool is_exported = false);
  // Joins two execution paths: a variable that differs between them becomes unknown.
  void merge(const ShellVariables& other);

  using FileTest = std::function<bool(const std::string&)>;
  // Whether a test such as `[ -f ~/.bashrc ]` or `status is-interactive` succeeds in every such
  // shell; none when that depends on the shell, or when the command is no test.
  [[nodiscard]] std::optional<bool> decide(const Strings& command, ShellSyntax syntax,
                                           const FileTest& exists) const;

  // The inherited environment with each exported value that is known.
  [[nodiscard]] os::Environment environment() const;

 private:
  struct Variable {
    std::optional<std::string> value;
    bool is_exported = false;

    bool operator==(const Variable&) const = default;
  };
  using Table = std::map<std::string, Variable>;

  [[nodiscard]] std::optional<bool> decide_test(Strings operands, ShellSyntax syntax,
                                                const FileTest& exists) const;

  ShellStart start_;
  const os::Environment* inherited_;
  std::shared_ptr<Table> table_;  // Shared between copies until one of them changes.
};

// `text` without kUncertainMark; none when it holds kUnknownText.
std::optional<std::string> known_text(std::string text);
// Whether `text` is the same in every shell.
bool is_certain(std::string_view text);

}  // namespace cudamedic::repair
