#include "formats/shell_tree.hpp"

#include "util/ranges.hpp"

namespace cudamedic::formats {
namespace {

// NOLINTBEGIN(misc-no-recursion): statements nest, as deep as kDeepest.
class ShellParser {
 public:
  using Kind = ShellNode::Kind;

  ShellParser(std::string_view text, ShellSyntax syntax)
      : tokens_(shell_tokens(text, syntax)), syntax_(syntax) {}

  ShellScript run() {
    auto body = sequence({});
    if (at_ < tokens_.size()) note_error();
    return {std::move(body), error_line_};
  }

 private:
  static constexpr int kDeepest = 200;

  [[nodiscard]] bool has_more() const {
    return at_ < tokens_.size() && error_line_ == 0 &&
           tokens_[at_].kind != ShellToken::Kind::broken;
  }
  [[nodiscard]] bool sees_word() const {
    return has_more() && tokens_[at_].kind == ShellToken::Kind::word;
  }
  [[nodiscard]] bool sees(std::string_view text) const {
    return has_more() && tokens_[at_].text == text;
  }
  [[nodiscard]] bool sees_line_end() const {
    return has_more() && tokens_[at_].kind == ShellToken::Kind::line_end;
  }

  bool take(std::string_view text) {
    if (!sees(text)) return false;
    ++at_;
    return true;
  }
  void expect(std::string_view text) {
    if (!take(text)) note_error();
  }
  void note_error() {
    if (error_line_ == 0) error_line_ = tokens_[std::min(at_, tokens_.size() - 1)].line;
  }
  void skip_line_ends() {
    while (sees_line_end()) ++at_;
  }
  void skip_separators() {
    while (sees_line_end() || sees(";")) ++at_;
  }

  [[nodiscard]] ShellNode start(Kind kind) const {
    if (at_ == tokens_.size()) return {kind};
    return {kind, tokens_[at_].line, tokens_[at_].starts_line};
  }

  static ShellNode around(Kind kind, ShellNode first) {
    ShellNode node{kind, first.line, first.starts_line};
    node.children.push_back(std::move(first));
    return node;
  }

  // zsh ends a command at a closing brace, with no semicolon before it.
  Strings take_words() {
    Strings found;
    while (sees_word() && !(braces_ > 0 && sees("}"))) found.push_back(tokens_[at_++].text);
    return found;
  }

  ShellNode sequence(const Pieces& closers) {
    auto node = start(Kind::sequence);
    for (skip_separators(); has_more() && !has(closers, tokens_[at_].text); skip_separators()) {
      auto& item = node.children.emplace_back(statement());
      if (take("&")) item = around(Kind::subshell, std::exchange(item, {}));
    }
    return node;
  }

  // fish's `and` and `or` start the statement after the one that they test.
  bool take_fish_word(std::string_view word) {
    const auto before = at_;
    if (syntax_ == ShellSyntax::fish) skip_separators();
    if (syntax_ == ShellSyntax::fish && take(word)) return true;
    at_ = before;
    return false;
  }

  ShellNode statement() {
    const int outer = depth_;
    auto node = pipeline();
    while (true) {
      const bool is_and = take("&&") || take_fish_word("and");
      if (!is_and && !take("||") && !take_fish_word("or")) break;
      ++depth_;
      skip_line_ends();
      node = around(is_and ? Kind::both : Kind::either, std::move(node));
      node.children.push_back(pipeline());
    }
    depth_ = outer;
    return node;
  }

  ShellNode pipeline() {
    auto negation = start(Kind::negation);
    const bool is_negated = take("!") || (syntax_ == ShellSyntax::fish && take("not"));
    auto node = command();
    if (sees("|")) node = around(Kind::pipeline, std::move(node));
    while (take("|")) {
      skip_line_ends();
      node.children.push_back(command());
    }
    if (!is_negated) return node;
    negation.children.push_back(std::move(node));
    return negation;
  }

  ShellNode command() {
    if (++depth_ > kDeepest) note_error();
    auto node = start(Kind::command);
    if (syntax_ == ShellSyntax::sh) read_sh_command(node);
    if (syntax_ == ShellSyntax::fish) read_fish_command(node);
    if (syntax_ == ShellSyntax::csh) read_csh_command(node);
    --depth_;
    return node;
  }

  void read_simple_command(ShellNode& node) {
    node.words = take_words();
    // A command may be only a redirection, which leaves no word.
    if (node.words.empty() && !sees("||") && !sees("&&")) note_error();
  }

  void read_body(ShellNode& node, Kind kind, std::string_view closer) {
    node.kind = kind;
    node.children.push_back(sequence({closer}));
    expect(closer);
  }

  void read_sh_command(ShellNode& node) {
    if (take("{")) {
      ++braces_;
      read_body(node, Kind::sequence, "}");
      --braces_;
      if (take("always")) node.children.push_back(command());
    } else if (take("(")) {
      // zsh runs a function without a name at once.
      if (!take(")")) return read_body(node, Kind::subshell, ")");
      read_sh_function(node, {""});
    } else if (take("if")) {
      read_sh_branch(node);
    } else if (take("for") || take("select")) {
      read_sh_for(node);
    } else if (take("while") || take("until")) {
      read_body(node, Kind::repeat, "do");
      read_body(node, Kind::repeat, "done");
    } else if (take("case")) {
      read_sh_selection(node);
    } else if (take("function")) {
      const auto name = sees("{") || !sees_word() ? "" : tokens_[at_++].text;
      if (take("(")) expect(")");
      read_sh_function(node, {name});
    } else if (sees("[[")) {
      for (; has_more() && !sees("]]"); ++at_) node.words.push_back(tokens_[at_].text);
      expect("]]");
    } else if (any(Pieces{"then", "elif", "else", "fi", "do", "done", "esac"},
                   [&](auto word) { return sees(word); })) {
      note_error();
    } else {
      read_simple_command(node);
      if (!take("(")) return;
      expect(")");
      read_sh_function(node, node.words);
    }
  }

  void read_sh_function(ShellNode& node, Strings names) {
    skip_line_ends();
    node.kind = Kind::function;
    node.words = std::move(names);
    node.children.push_back(command());
    if (node.words[0].empty()) take_words();
  }

  void read_sh_branch(ShellNode& node) {
    if (++depth_ > kDeepest) note_error();
    node.kind = Kind::branch;
    skip_line_ends();
    auto& condition = node.children.emplace_back(around(Kind::sequence, statement()));
    // zsh's short form has braces for `then` and `fi`.
    const bool is_short = sees("{");
    if (!is_short) {
      append(condition.children, sequence({"then"}).children);
      expect("then");
    }
    node.children.push_back(is_short ? command() : sequence({"elif", "else", "fi"}));
    auto other = start(Kind::sequence);
    if (take("elif")) {
      read_sh_branch(other);
    } else if (is_short) {
      if (take("else")) other = command();
    } else {
      if (take("else")) other = sequence({"fi"});
      expect("fi");
    }
    node.children.push_back(std::move(other));
    --depth_;
  }

  void read_sh_for(ShellNode& node) {
    node.kind = Kind::for_each;
    if (sees_word()) node.words.push_back(tokens_[at_++].text);
    // zsh takes several variables.
    while (sees_word() && !sees("in") && !sees("do") && !sees("{")) ++at_;
    skip_line_ends();
    const bool is_bracketed = take("(");
    append(node.words, is_bracketed || take("in") ? take_words() : Strings{"$@"});
    if (is_bracketed) expect(")");
    skip_separators();
    if (node.words.empty()) note_error();
    if (take("do")) return read_body(node, Kind::for_each, "done");
    node.children.push_back(statement());
  }

  void read_sh_selection(ShellNode& node) {
    node.kind = Kind::selection;
    node.words = {sees_word() ? tokens_[at_++].text : ""};
    skip_line_ends();
    expect("in");
    for (skip_line_ends(); has_more() && !sees("esac"); skip_line_ends()) {
      auto arm = start(Kind::arm);
      take("(");
      do {
        append(arm.words, take_words());
      } while (take("|"));
      expect(")");
      arm.children.push_back(sequence({";;", "esac"}));
      take(";;");
      node.children.push_back(std::move(arm));
    }
    expect("esac");
  }

  // For fish and csh, whose `else if` shares the closing word of its `if`.
  void read_else(ShellNode& node, std::string_view closer) {
    node.kind = Kind::branch;
    node.children.push_back(sequence({"else", closer}));
    const bool has_else = take("else");
    if (has_else && sees("if")) return node.children.push_back(command());
    read_body(node, Kind::branch, closer);
  }

  void read_arms(ShellNode& node, std::string_view closer) {
    node.kind = Kind::selection;
    node.words = take_words();
    node.words.resize(1);
    for (skip_separators(); sees("case") || sees("default:"); skip_separators()) {
      auto arm = start(Kind::arm);
      ++at_;
      arm.words = take_words();
      arm.children.push_back(sequence({"case", "default:", closer}));
      node.children.push_back(std::move(arm));
    }
    expect(closer);
  }

  void read_fish_command(ShellNode& node) {
    if (take("if")) {
      node.children.push_back(statement());
      read_else(node, "end");
    } else if (take("while")) {
      node.children.push_back(statement());
      read_body(node, Kind::repeat, "end");
    } else if (take("switch")) {
      read_arms(node, "end");
    } else if (take("begin")) {
      read_body(node, Kind::sequence, "end");
    } else if (sees("for") || sees("function")) {
      const auto kind = tokens_[at_++].text == "for" ? Kind::for_each : Kind::function;
      read_simple_command(node);
      if (kind == Kind::for_each && node.words.size() > 1) node.words.erase(node.words.begin() + 1);
      read_body(node, kind, "end");
    } else if (sees("end") || sees("else")) {
      note_error();
    } else {
      // After `if`, or at the start of a body, these test nothing that is known here.
      if (take("and") || take("or")) node.words = {"unknown"};
      if (node.words.empty()) return read_simple_command(node);
      node = around(Kind::both, std::move(node));
      node.children.push_back(pipeline());
    }
  }

  ShellNode csh_expression() {
    auto node = start(Kind::command);
    if (sees_word()) node.words = {tokens_[at_++].text};
    return node;
  }

  void read_csh_command(ShellNode& node) {
    if (take("if")) {
      node.children.push_back(csh_expression());
      if (take("then")) return read_else(node, "endif");
      node.kind = Kind::both;
      node.children.push_back(command());
    } else if (take("while")) {
      node.children.push_back(csh_expression());
      read_body(node, Kind::repeat, "end");
    } else if (take("foreach")) {
      const auto header = join(take_words(), " ");
      node.words = to_strings(words(header, " ()"));
      if (node.words.empty()) note_error();
      read_body(node, Kind::for_each, "end");
    } else if (take("switch")) {
      read_arms(node, "endsw");
      // Its arms fall through, so any of them may run.
      node.words = {"$@"};
    } else {
      read_simple_command(node);
    }
  }

  std::vector<ShellToken> tokens_;
  ShellSyntax syntax_;
  std::size_t at_ = 0;
  int depth_ = 0;
  int braces_ = 0;
  int error_line_ = 0;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

ShellScript read_shell_script(std::string_view text, ShellSyntax syntax) {
  return ShellParser(text, syntax).run();
}

}  // namespace cudamedic::formats
