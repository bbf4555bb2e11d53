#include "formats/startup_file.hpp"

#include <span>

#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::formats {
namespace {

using Lookup = std::function<std::string(const std::string&)>;
using Assignments = std::vector<ShellAssignment>;

std::size_t name_length(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::find_if_not(text, is_word_character) - text.begin());
}

std::string variable_named(std::string_view name) {
  return name == "path" || name == "fish_user_paths" ? "PATH" : std::string(name);
}

// "(a b)" as "a:b".
std::string list_value(std::string_view value) {
  if (!value.starts_with('(') || !value.ends_with(')')) return std::string(value);
  Strings items;
  for (const auto& token : shell_tokens(value.substr(1, value.size() - 2), ShellSyntax::sh)) {
    if (token.kind == ShellToken::Kind::word) items.push_back(token.text);
  }
  return join(items, ":");
}

bool is_assignment(std::string_view word) {
  const auto rest = word.substr(name_length(word));
  return rest.size() < word.size() &&
         (rest.starts_with('=') || rest.starts_with("+=") || matches(rest, "[[]*]*=*"));
}

ShellAssignment sh_assignment(std::string_view word) {
  const auto name = variable_named(word.substr(0, name_length(word)));
  const auto target = before(word, "=");
  const auto given = after(word, "=");
  if (contains(target, "[")) return {name, "$@:$" + name};
  if (!target.ends_with('+')) return {name, list_value(given)};
  return {name, "${" + name + "}" + (given.starts_with('(') ? ":" : "") + list_value(given)};
}

// Removes a command's options from its arguments, and returns their letters.
std::string take_options(Strings& arguments) {
  std::string letters;
  while (!arguments.empty() && arguments[0].starts_with('-')) {
    const auto& option = arguments[0];
    if (option == "--export") letters += 'x';
    if (matches_any(option,
                    {"--erase", "--query", "--local", "--prepend", "--append", "--function"}))
      letters += option[2];
    if (!option.starts_with("--")) letters += option.substr(1);
    arguments.erase(arguments.begin());
  }
  return letters;
}

Assignments sh_declarations(const std::string& verb, Strings arguments) {
  const auto options = take_options(arguments);
  Assignments all;
  if (contains(options, "f") || contains(options, "p")) return all;
  for (const auto& word : arguments) {
    const bool is_bare_name = name_length(word) == word.size();
    if (verb == "unset" || verb == "unsetenv" || (is_bare_name && contains(options, "n"))) {
      all.push_back({variable_named(word)});
      continue;
    }
    // `export "A=b"` has the name within its quotes.
    const bool is_quoted = word.starts_with('"') || word.starts_with('\'');
    const auto plain = word.substr(is_quoted ? 1 : 0);
    auto assignment = is_assignment(plain) ? sh_assignment(plain)
                                           : ShellAssignment{variable_named(word),
                                                             "${" + variable_named(word) + "}"};
    if (is_quoted) assignment.value->insert(0, 1, word[0]);
    assignment.is_exported = verb == "export" || contains(options, "x");
    assignment.is_local = verb == "local";
    assignment.is_read_only = verb == "readonly" || contains(options, "r");
    all.push_back(std::move(assignment));
  }
  return all;
}

Assignments fish_assignments(const std::string& verb, Strings arguments) {
  const auto options = take_options(arguments);
  if (arguments.empty() || contains(options, "q")) return {};
  if (verb == "fish_add_path") {
    const auto folders = join(arguments, ":");
    return {{"PATH", contains(options, "a") ? "$PATH:" + folders : folders + ":$PATH", true}};
  }
  const auto name = arguments[0] == "path" ? "path" : variable_named(before(arguments[0], "["));
  if (contains(arguments[0], "[")) return {{name, "$argv:$" + name}};
  if (contains(options, "e")) return {{name}};
  auto value = join({arguments.begin() + 1, arguments.end()}, ":");
  if (contains(options, "p") || arguments[0] == "fish_user_paths") value += ":$" + name;
  if (contains(options, "a")) value = "$" + name + ":" + value;
  return {{name, value, contains(options, "x"), contains(options, "l") || contains(options, "f")}};
}

// NOLINTBEGIN(misc-no-recursion): as deep as kDeepest, and as the tree.
class WordExpander {
 public:
  WordExpander(const Lookup& lookup, ShellSyntax syntax) : lookup_(lookup), syntax_(syntax) {}

  [[nodiscard]] std::string expand(std::string_view word, int depth = 0) const {
    // Lines such as A=$A$A double a value each time.
    constexpr std::size_t kLongestValue = 1U << 16U;
    std::string value;
    char quote = '\0';
    for (char previous = ':'; !word.empty() && value.size() < kLongestValue;) {
      const char letter = word[0];
      std::size_t length = 1;
      if (letter == quote || (quote == '\0' && (letter == '\'' || letter == '"'))) {
        quote = quote == '\0' ? letter : '\0';
      } else if (letter == '\\' && (quote != '\'' || syntax_ == ShellSyntax::fish)) {
        value += word.substr(1, word.starts_with("\\\n") ? 0 : 1);
        length = 2;
      } else if (quote != '\'' && opens_substitution(word, quote)) {
        length = substitution_length(word);
        value += substitute(word.substr(0, length), depth);
      } else if (quote == '\0' && previous == ':' && matches_any(word, {"~", "~[/:]*"})) {
        value += lookup_("HOME");
      } else {
        value += letter;
      }
      previous = letter;
      word.remove_prefix(std::min(length, word.size()));
    }
    return value;
  }

 private:
  static constexpr int kDeepest = 20;

  [[nodiscard]] bool opens_substitution(std::string_view word, char quote) const {
    if (syntax_ == ShellSyntax::fish) return word[0] == '$' || (word[0] == '(' && quote == '\0');
    return word[0] == '$' || word[0] == '`' || word.starts_with("<(");
  }

  static std::size_t substitution_length(std::string_view word) {
    if (word[0] == '`') return std::min(word.find('`', 1), word.size() - 1) + 1;
    const auto start = word[0] == '(' ? 0U : 1U;
    if (start == word.size() || (word[start] != '(' && word[start] != '{'))
      return 1 + std::max<std::size_t>(name_length(word.substr(1)), 1);
    const char closing = word[start] == '(' ? ')' : '}';
    int open = 0;
    for (std::size_t at = start; at < word.size(); ++at) {
      open += word[at] == word[start] ? 1 : 0;
      if (word[at] == closing && --open == 0) return at + 1;
    }
    return word.size();
  }

  [[nodiscard]] std::string substitute(std::string_view text, int depth) const {
    std::string unknown(1, kUnknownText);
    if (!text.starts_with('$') || depth > kDeepest) return unknown;
    auto inner = text.starts_with("${") ? text.substr(2, text.size() - 3) : text.substr(1);
    const auto length = inner == "-" ? 1 : name_length(inner);
    if (length == 0) return unknown;
    const auto name = inner.substr(0, length);
    auto value =
        lookup_(syntax_ == ShellSyntax::fish && name == "path" ? "path" : variable_named(name));
    inner.remove_prefix(length);
    if (inner.empty() || inner == "[@]") return value;
    if (inner.starts_with(':')) inner.remove_prefix(1);
    const bool is_empty = value.find_first_not_of(kUncertainMark) == std::string::npos;
    if (inner.starts_with('+')) return is_empty ? value : expand(inner.substr(1), depth + 1);
    if (inner.starts_with('-') || inner.starts_with('='))
      return is_empty ? value + expand(inner.substr(1), depth + 1) : value;
    return unknown;
  }

  const Lookup& lookup_;
  ShellSyntax syntax_;
};

void collect_statements(const ShellNode& node, ShellSyntax syntax,
                        std::vector<ShellStatement>& all) {
  for (const auto& child : node.children) collect_statements(child, syntax, all);
  if (node.kind != ShellNode::Kind::command) return;
  if (const auto file = sourced_file(node.words))
    all.push_back({.line = node.line, .value = *file});
  for (const auto& assignment : assignments_of(node.words, syntax)) {
    if (assignment.value && assignment.value != "${" + assignment.name + "}")
      all.push_back({node.line, assignment.name, *assignment.value});
  }
}
// NOLINTEND(misc-no-recursion)

}  // namespace

ShellSyntax syntax_of_file(std::string_view path) {
  if (path.ends_with(".fish")) return ShellSyntax::fish;
  return matches_any(file_name(path), {"*cshrc", "*.login", "*.csh"}) ? ShellSyntax::csh
                                                                      : ShellSyntax::sh;
}

std::vector<ShellAssignment> assignments_of(const Strings& command, ShellSyntax syntax) {
  if (command.empty()) return {};
  const auto& verb = command[0];
  Strings arguments(command.begin() + 1, command.end());
  if (has(Pieces{"export", "declare", "typeset", "readonly", "local", "unset", "unsetenv"}, verb))
    return sh_declarations(verb, std::move(arguments));
  if (syntax == ShellSyntax::fish && (verb == "set" || verb == "fish_add_path"))
    return fish_assignments(verb, std::move(arguments));
  if (verb == "setenv" && !arguments.empty())
    return {{arguments[0], arguments.size() > 1 ? arguments[1] : "", true}};
  if (syntax == ShellSyntax::csh && verb == "set") {
    take_options(arguments);
    const auto whole = join(arguments, "");
    return is_assignment(whole) ? Assignments{sh_assignment(whole)} : Assignments();
  }
  Assignments all;
  // `: ${NAME:=default}`
  for (const auto& word : verb == ":" ? arguments : Strings()) {
    const auto inner = after(word, "${");
    if (matches_any(inner.substr(name_length(inner)), {":=*", "=*"}))
      all.push_back({variable_named(inner.substr(0, name_length(inner))), word});
  }
  if (syntax == ShellSyntax::sh && std::ranges::all_of(command, is_assignment))
    std::ranges::transform(command, std::back_inserter(all), sh_assignment);
  return all;
}

std::optional<std::string> sourced_file(const Strings& command) {
  if (command.empty() || !has(Pieces{"source", ".", "\\."}, command[0])) return std::nullopt;
  return command.size() > 1 ? command[1] : "$@";
}

std::string expand_shell_value(std::string_view word, const Lookup& lookup, ShellSyntax syntax) {
  return WordExpander(lookup, syntax).expand(word);
}

std::vector<ShellStatement> read_startup_file(std::string_view text, ShellSyntax syntax) {
  std::vector<ShellStatement> statements;
  // The lines after a syntax error may still set a variable.
  constexpr int kMostErrors = 20;
  for (int errors = 0, skipped = 0; errors < kMostErrors && !text.empty(); ++errors) {
    const auto script = read_shell_script(text, syntax);
    const auto known = statements.size();
    collect_statements(script.body, syntax, statements);
    for (auto& statement : std::span(statements).subspan(known)) statement.line += skipped;
    if (script.error_line == 0) break;
    for (int line = 0; line < script.error_line; ++line) text = after(text, "\n");
    skipped += script.error_line;
  }
  return statements;
}

}  // namespace cudamedic::formats
