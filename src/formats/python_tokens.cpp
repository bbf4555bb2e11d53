#include "formats/python_tokens.hpp"

#include <algorithm>

namespace cudamedic::formats {
namespace {

class PythonScanner {
 public:
  using Kind = PythonToken::Kind;

  explicit PythonScanner(std::string_view source) : rest_(source) {}

  std::vector<PythonStatement> run() {
    start_line();
    while (!rest_.empty()) {
      const char letter = rest_[0];
      if (letter == '#') {
        take(rest_.find_first_of("\r\n"));
      } else if (letter == '\\') {
        take(rest_.starts_with("\\\r\n") ? 3 : 2);
      } else if (contains(" \t\f\r\n;", rest_.substr(0, 1))) {
        take(1);
        if (depth_ == 0 && (letter == '\n' || letter == '\r')) start_line();
        if (letter == ';') is_open_ = false;
      } else if (letter == '"' || letter == '\'') {
        read_string("");
      } else if (is_in_word(letter)) {
        read_word();
      } else {
        if (contains(")]}", rest_.substr(0, 1)) && depth_ > 0) --depth_;
        add(Kind::symbol, take(rest_.starts_with("==") ? 2 : 1));
        if (letter == '(' || letter == '[' || letter == '{') ++depth_;
      }
    }
    return std::move(statements_);
  }

 private:
  static bool is_in_word(char letter) {
    return is_word_character(letter) || letter == '.' || static_cast<unsigned char>(letter) > 127;
  }

  std::string_view take(std::size_t count) {
    const auto taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  void start_line() {
    indent_ = take(rest_.find_first_not_of(" \t")).size();
    is_open_ = false;
  }

  void add(Kind kind, std::string_view text) {
    if (!is_open_) statements_.push_back({.indent = indent_});
    is_open_ = true;
    statements_.back().tokens.push_back({kind, text, depth_});
  }

  void read_word() {
    const auto word =
        take(static_cast<std::size_t>(std::ranges::find_if_not(rest_, is_in_word) - rest_.begin()));
    const bool is_prefix =
        word.size() <= 2 && word.find_first_not_of("rRbBuUfF") == std::string_view::npos;
    if (is_prefix && (rest_.starts_with('"') || rest_.starts_with('\''))) return read_string(word);
    add(Kind::word, word);
  }

  void read_string(std::string_view prefix) {
    const auto quote = take(rest_.starts_with(std::string(3, rest_[0])) ? 3 : 1);
    std::size_t end = 0;
    while (end < rest_.size() && !rest_.substr(end).starts_with(quote) &&
           (quote.size() == 3 || rest_[end] != '\n')) {
      const auto escaped = rest_.substr(end).starts_with("\\\r\n") ? 3U : 2U;
      end += rest_[end] == '\\' ? escaped : 1U;
    }
    add(contains(lower_case(prefix), "f") ? Kind::string_template : Kind::string, take(end));
    take_prefix(rest_, quote);
  }

  std::string_view rest_;
  std::vector<PythonStatement> statements_;
  std::size_t indent_ = 0;
  int depth_ = 0;
  bool is_open_ = false;  // The last statement goes on.
};

}  // namespace

std::vector<PythonStatement> python_statements(std::string_view source) {
  return PythonScanner(source).run();
}

}  // namespace cudamedic::formats
