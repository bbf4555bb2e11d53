#include "formats/shell_tokens.hpp"

#include "util/ranges.hpp"
#include "util/text.hpp"

namespace cudamedic::formats {
namespace {

// NOLINTBEGIN(misc-no-recursion): substitutions nest, as deep as kDeepest.
class ShellScanner {
 public:
  using Kind = ShellToken::Kind;

  ShellScanner(std::string_view text, ShellSyntax syntax) : text_(text), syntax_(syntax) {}

  // None at the end of the text.
  std::optional<ShellToken> next() {
    skip_blanks();
    while (skip_redirection()) skip_blanks();
    if (at_ == text_.size() && !is_broken_) return std::nullopt;
    ShellToken token{.line = line_, .starts_line = std::exchange(is_at_line_start_, false)};
    const auto start = at_;
    if (peek() == '\n') {
      token.kind = Kind::line_end;
      advance();
      skip_here_documents();
      is_at_line_start_ = true;
    } else if (const auto length = symbol_length(); length > 0) {
      token.kind = Kind::symbol;
      advance(length);
    } else {
      skip_word();
    }
    token.text = text_.substr(start, at_ - start);
    if (token.kind == Kind::symbol) token.text = plain_symbol(token.text);
    if (is_broken_) token.kind = Kind::broken;
    return token;
  }

 private:
  static constexpr int kDeepest = 40;

  static std::string plain_symbol(const std::string& symbol) {
    if (symbol.size() > 1 && symbol[0] == ';') return ";;";
    if (symbol == "|&") return "|";
    return symbol == "&!" || symbol == "&|" ? "&" : symbol;
  }

  [[nodiscard]] char peek(std::size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }
  [[nodiscard]] bool sees(std::string_view start) const {
    return text_.substr(at_).starts_with(start);
  }
  [[nodiscard]] bool sees_one_of(std::string_view letters) const {
    return at_ < text_.size() && letters.find(peek()) != std::string_view::npos;
  }
  [[nodiscard]] bool has_more() const { return at_ < text_.size() && !is_broken_; }

  void advance(std::size_t count = 1) {
    for (; count > 0 && at_ < text_.size(); --count) line_ += text_[at_++] == '\n' ? 1 : 0;
  }

  void skip_blanks() {
    while (sees_one_of(" \t\r") || sees("\\\n")) advance(peek() == '\\' ? 2 : 1);
    if (peek() == '#') at_ = std::min(text_.find('\n', at_), text_.size());
  }

  [[nodiscard]] std::size_t symbol_length() const {
    for (const std::string_view symbol : {";;&", ";;", ";&", ";|", "&&", "||", "|&", "&!", "&|"}) {
      if (sees(symbol)) return symbol.size();
    }
    // fish's brackets are substitutions, and csh's hold expressions, so both belong to a word.
    const bool is_bracket = syntax_ == ShellSyntax::sh && sees_one_of("()") && !sees("((");
    return sees_one_of(";&|") || is_bracket ? 1 : 0;
  }

  bool skip_redirection() {
    std::size_t length = 0;
    while (is_digit(peek(length))) ++length;
    if (length == 0 && sees("&>")) length = 1;
    if (is_broken_ || (peek(length) != '<' && peek(length) != '>') ||
        (peek(length + 1) == '(' && syntax_ == ShellSyntax::sh))
      return false;
    advance(length);
    const bool is_document = sees("<<") && !sees("<<<") && syntax_ != ShellSyntax::fish;
    // fish's 2>| is a pipe.
    while (sees_one_of(syntax_ == ShellSyntax::fish ? "<>&?" : "<>&|!") &&
           !(syntax_ == ShellSyntax::sh && peek(1) == '(' && sees_one_of("<>") &&
             text_[at_ - 1] == ' '))
      advance();
    if (is_document && peek() == '-') advance();
    while (sees_one_of(" \t")) advance();
    const auto start = at_;
    skip_word();
    if (is_document) {
      std::string ending(text_.substr(start, at_ - start));
      std::erase_if(ending, [](char c) { return c == '\'' || c == '"' || c == '\\'; });
      document_endings_.push_back(ending);
    }
    return true;
  }

  void skip_here_documents() {
    for (const auto& ending : std::exchange(document_endings_, {})) {
      for (bool is_over = false; !is_over && !is_broken_;) {
        is_broken_ = at_ == text_.size();
        const auto line = before(text_.substr(at_), "\n");
        is_over = trim(line, " \t\r'\"") == ending;
        advance(line.size() + 1);
      }
    }
  }

  void skip_word() {
    const auto start = at_;
    if (syntax_ == ShellSyntax::sh && (sees("<(") || sees(">("))) skip_substitution();
    while (has_more() && !sees_one_of(" \t\r\n;&|<>")) {
      if (peek() == ')' && (syntax_ == ShellSyntax::sh || depth_ > 0)) return;
      if (peek() == '(' && !opens_part_of_word(text_.substr(start, at_ - start))) return;
      const bool is_expression = peek() == '(' && syntax_ == ShellSyntax::csh;
      skip_part();
      if (is_expression) return;
    }
  }

  // In sh: an array, an arithmetic command or a pattern, but not the brackets of a function.
  [[nodiscard]] bool opens_part_of_word(std::string_view word) const {
    const bool is_keyword =
        has(Pieces{"if", "elif", "while", "until", "then", "do", "switch"}, word);
    if (syntax_ != ShellSyntax::sh) return syntax_ == ShellSyntax::fish || !is_keyword;
    if (word.empty()) return sees("((");
    return word.ends_with('=') || (!is_keyword && !sees("()") && !sees("( )"));
  }

  // Skips one character, or the whole quote, substitution or bracket that it opens.
  void skip_part() {
    if (++depth_ > kDeepest) is_broken_ = true;
    if (is_broken_) {
      advance();
    } else if (sees("$((") || (sees("((") && syntax_ == ShellSyntax::sh)) {
      advance(peek() == '$' ? 1 : 0);
      skip_brackets('(', ')');
    } else if (sees("$(") || (peek() == '(' && syntax_ == ShellSyntax::fish)) {
      skip_substitution();
    } else if (sees("${") && syntax_ != ShellSyntax::fish) {
      advance();
      skip_brackets('{', '}');
    } else if (peek() == '(') {
      skip_brackets('(', ')');
    } else if (sees("$'") || sees_one_of(syntax_ == ShellSyntax::fish ? "'\"" : "'\"`")) {
      skip_quoted();
    } else {
      // A backslash at the very end would escape whatever is appended.
      is_broken_ = peek() == '\\' && at_ + 1 == text_.size();
      advance(peek() == '\\' ? 2 : 1);
    }
    --depth_;
  }

  void skip_quoted() {
    const bool has_escapes = peek() != '\'' || syntax_ == ShellSyntax::fish;
    if (peek() == '$') advance();
    const char quote = peek();
    advance();
    while (has_more() && peek() != quote) {
      if (quote == '"' && syntax_ != ShellSyntax::csh && (sees("$(") || sees("${"))) {
        const bool was_quoted = std::exchange(is_in_quotes_, true);
        skip_part();
        is_in_quotes_ = was_quoted;
      } else {
        advance(peek() == '\\' && has_escapes && syntax_ != ShellSyntax::csh ? 2 : 1);
      }
    }
    is_broken_ = !has_more();
    advance();
  }

  void skip_brackets(char opening, char closing) {
    advance();
    while (has_more() && peek() != closing) {
      if (peek() == '#' && opening == '(' && contains(" \t\n", text_.substr(at_ - 1, 1)) &&
          text_.substr(at_).find('\n') < text_.substr(at_).find("))")) {
        skip_blanks();
      } else if (opening == '{' && (peek() == '(' || (peek() == '\'' && is_in_quotes_))) {
        advance();
      } else {
        skip_part();
      }
    }
    is_broken_ = !has_more();
    advance();
  }

  // A substitution holds whole commands, in which each pattern of a `case` ends in a bracket too.
  void skip_substitution() {
    advance(peek() == '(' ? 1 : 2);
    const bool was_quoted = std::exchange(is_in_quotes_, false);
    if (++depth_ > kDeepest) is_broken_ = true;
    for (int open = 1, cases = 0; open > 0 && !is_broken_;) {
      skip_blanks();
      while (skip_redirection()) skip_blanks();
      if (peek() == ')' && (cases == 0 || open > 1)) {
        --open;
        advance();
        continue;
      }
      const auto token = next();
      is_broken_ = is_broken_ || !token;
      if (!token || syntax_ != ShellSyntax::sh) continue;
      if (token->text == "(") ++open;
      if (token->text == "case" && contains(before(text_.substr(at_), "\n"), " in")) ++cases;
      if (token->text == "esac" && cases > 0) --cases;
    }
    --depth_;
    is_in_quotes_ = was_quoted;
    is_at_line_start_ = false;
  }

  std::string_view text_;
  ShellSyntax syntax_;
  std::size_t at_ = 0;
  int line_ = 1;
  int depth_ = 0;
  bool is_at_line_start_ = true;
  bool is_in_quotes_ = false;
  bool is_broken_ = false;
  Strings document_endings_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

std::vector<ShellToken> shell_tokens(std::string_view text, ShellSyntax syntax) {
  ShellScanner scanner(text, syntax);
  std::vector<ShellToken> tokens;
  while (tokens.empty() || tokens.back().kind != ShellToken::Kind::broken) {
    auto token = scanner.next();
    if (!token) break;
    const bool is_empty_line = token->kind == ShellToken::Kind::line_end && token->starts_line;
    if (!is_empty_line) tokens.push_back(std::move(*token));
  }
  return tokens;
}

}  // namespace cudamedic::formats
