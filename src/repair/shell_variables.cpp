#include "repair/shell_variables.hpp"

#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::repair {

std::optional<std::string> known_text(std::string text) {
  if (text.find(formats::kUnknownText) != std::string::npos) return std::nullopt;
  std::erase(text, formats::kUncertainMark);
  return text;
}

bool is_certain(std::string_view text) {
  return text.find(formats::kUnknownText) == std::string_view::npos &&
         text.find(formats::kUncertainMark) == std::string_view::npos;
}

ShellVariables::ShellVariables(const ShellStart& start, const os::Environment& inherited)
    : start_(start), inherited_(&inherited), table_(std::make_shared<Table>()) {
  assign("HOME", inherited.get("HOME"));
  assign("home", inherited.get("HOME"));
  assign("-", start.is_interactive ? "hi" : "h");
  assign("PS1", start.is_interactive ? "$ " : "");
  // These are set, but their real values are unknown without running the shell.
  for (const auto& [shell, name] : {std::pair{"bash", "BASH_VERSION"}, {"zsh", "ZSH_VERSION"}})
    assign(name, start.shell == shell ? "5" : "");
  for (const auto* name : {"BASH_SOURCE", "argv", "PWD", "0"})
    assign(name, std::string(1, formats::kUnknownText));
}

std::string ShellVariables::get(const std::string& name) const {
  const auto found = table_->find(name);
  return found == table_->end() ? formats::kUncertainMark + inherited_->get(name)
                                : found->second.value.value_or("");
}

std::string ShellVariables::expand(std::string_view word, ShellSyntax syntax) const {
  return formats::expand_shell_value(
      word, [&](const std::string& name) { return get(name); }, syntax);
}

std::optional<std::string> ShellVariables::resolve(std::string_view word,
                                                   ShellSyntax syntax) const {
  return known_text(expand(word, syntax));
}

void ShellVariables::assign(const std::string& name, std::optional<std::string> value,
                            bool is_exported) {
  if (table_.use_count() > 1) table_ = std::make_shared<Table>(*table_);
  auto& variable = (*table_)[name];
  variable = {std::move(value), is_exported || variable.is_exported};
}

void ShellVariables::merge(const ShellVariables& other) {
  if (table_ == other.table_) return;
  Strings differing;
  for (const auto& [one, another] : {std::pair(table_, other.table_), {other.table_, table_}}) {
    for (const auto& [name, variable] : *one) {
      if (const auto found = another->find(name);
          found == another->end() || found->second != variable)
        differing.push_back(name);
    }
  }
  for (const auto& name : differing) assign(name, std::string(1, formats::kUnknownText));
}

std::optional<bool> ShellVariables::decide_test(Strings operands, ShellSyntax syntax,
                                                const FileTest& exists) const {
  const bool is_negated = !operands.empty() && operands[0] == "!";
  if (is_negated) operands.erase(operands.begin());
  if (operands.size() == 1) operands.insert(operands.begin(), "-n");
  if (operands.size() < 2 || operands.size() > 3) return std::nullopt;
  const auto left = expand(operands[0], syntax);
  const auto right = expand(operands.back(), syntax);
  std::optional<bool> answer;
  if (operands.size() == 3) {
    // The shell's own version variables hold placeholders, so they cannot be compared.
    if (has(Pieces{"=", "==", "!="}, operands[1]) && is_certain(left + right) &&
        !contains(operands[0], "_VERSION"))
      answer = matches(left, right) != (operands[1] == "!=");
  } else if (left == "-n" || left == "-z") {
    if (is_certain(right)) answer = right.empty() == (left == "-z");
  } else if (left == "-o") {
    if (right == "interactive") answer = start_.is_interactive;
    if (right == "login") answer = start_.is_login;
  } else if (has(Pieces{"-f", "-e", "-r"}, left)) {
    // A home folder may be shared between machines, so only files inside it are certain.
    if (is_certain(right) && is_within(right, get("HOME")) && exists(right)) answer = true;
  }
  return answer ? std::optional(*answer != is_negated) : std::nullopt;
}

std::optional<bool> ShellVariables::decide(const Strings& command, ShellSyntax syntax,
                                           const FileTest& exists) const {
  const auto& verb = command.at(0);
  if (verb == "true" || verb == ":" || verb == "false") return verb != "false";
  if (verb == "[" || verb == "[[" || verb == "test")
    return decide_test(
        {command.begin() + 1, command.end() - (verb == "[" && command.size() > 1 ? 1 : 0)}, syntax,
        exists);
  const auto whole = join(command, " ");
  if (matches_any(whole, {"status *is-interactive", "status -i"})) return start_.is_interactive;
  if (matches_any(whole, {"status *is-login", "status -l", "shopt -q login_shell"}))
    return start_.is_login;
  const auto expression = replace_all(whole, " ", "");
  if (expression == "($?prompt)") return start_.is_interactive;
  if (expression == "(!$?prompt)" || expression == "($?prompt==0)") return !start_.is_interactive;
  return std::nullopt;
}

os::Environment ShellVariables::environment() const {
  auto result = *inherited_;
  for (const auto& [name, variable] : *table_) {
    if (!variable.is_exported && !result.has(name)) continue;
    if (!variable.value) result.assign(name, std::nullopt);
    if (auto text = variable.value ? known_text(*variable.value) : std::nullopt)
      result.assign(name, text);
  }
  return result;
}

}  // namespace cudamedic::repair
