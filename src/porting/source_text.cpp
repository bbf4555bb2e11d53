#include "porting/source_text.hpp"

#include "util/path.hpp"
#include "util/ranges.hpp"
#include "util/result.hpp"

namespace cudamedic::porting {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

std::size_t find_or_end(std::string_view text, std::string_view marker, std::size_t from) {
  return std::min(text.find(marker, from), text.size());
}

std::size_t line_start(std::string_view text, std::size_t offset) {
  return offset == 0 ? 0 : text.rfind('\n', offset - 1) + 1;
}

std::size_t next_line(std::string_view text, std::size_t offset) {
  return std::min(find_or_end(text, "\n", offset) + 1, text.size());
}

void blank(std::string& code, std::size_t from, std::size_t to) {
  for (auto at = from; at < std::min(to, code.size()); ++at) {
    if (code[at] != '\n' && code[at] != '\r') code[at] = ' ';
  }
}

// The offset of the closing quote. A short literal that is left open ends with its line.
std::size_t literal_end(std::string_view text, std::size_t from, std::string_view quote) {
  auto at = from;
  while (at < text.size() && !text.substr(at).starts_with(quote) &&
         (text[at] != '\n' || quote.size() > 1)) {
    if (text[at] == '\\') at += text.substr(at + 1).starts_with("\r\n") ? 2U : 1U;
    ++at;
  }
  return std::min(at, text.size());
}

// The words of a preprocessor line, without its #; none for any other line.
Pieces directive_of(std::string_view line) {
  line = trim(line);
  return take_prefix(line, "#") ? words(line, " \t\r<>\"()!") : Pieces();
}

bool is_digit_separator(std::string_view text, std::size_t at) {
  auto start = at;
  while (start > 0 && (is_word_character(text[start - 1]) || text[start - 1] == '\'')) --start;
  return is_digit(text[start]);
}

std::string cpp_code(std::string_view text) {
  std::string code(text);
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto rest = text.substr(at);
    if (rest.starts_with("//") || rest.starts_with("/*")) {
      const auto end =
          rest[1] == '/' ? find_or_end(text, "\n", at) : find_or_end(text, "*/", at + 2) + 2;
      blank(code, at, end);
      at = end - 1;
    } else if (rest.starts_with("R\"") && contains(rest.substr(0, 19), "(")) {
      const auto closing = fmt::format("){}\"", before(rest.substr(2), "("));
      const auto end = find_or_end(text, closing, at) + closing.size() - 1;
      blank(code, at + 2, end);
      at = end;
    } else if (rest[0] == '"' || (rest[0] == '\'' && !is_digit_separator(text, at))) {
      const auto end = literal_end(text, at + 1, rest.substr(0, 1));
      const auto lead = trim(text.substr(0, at), " \t");
      if (!lead.ends_with("include")) blank(code, at + 1, end);
      at = end;
    }
  }
  return code;
}

std::string python_code(std::string_view text, bool keeps_strings) {
  std::string code(text);
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '#') {
      const auto end = find_or_end(text, "\n", at);
      blank(code, at, end);
      at = end;
    } else if (text[at] == '"' || text[at] == '\'') {
      const auto quote = text.substr(at, text.substr(at, 3) == std::string(3, text[at]) ? 3 : 1);
      const auto end = literal_end(text, at + quote.size(), quote);
      if (!keeps_strings) blank(code, at + quote.size(), end);
      at = end + quote.size() - 1;
    }
  }
  return code;
}

std::string script_code(std::string_view text) {
  std::string code(text);
  for (auto at = text.find('#'); at < text.size(); at = text.find('#', at + 1)) {
    const auto lead = text.substr(line_start(text, at), at - line_start(text, at));
    const bool starts_word = lead.empty() || lead.back() == ' ' || lead.back() == '\t';
    if (starts_word && std::ranges::count(lead, '"') % 2 == 0)
      blank(code, at, find_or_end(text, "\n", at));
  }
  return code;
}

// The start of the first line at or after `from` that holds code.
std::size_t next_code_line(std::string_view code, std::size_t from) {
  const auto at = code.find_first_not_of(" \t\r\n", from);
  return at == std::string_view::npos ? code.size() : std::max(line_start(code, at), from);
}

// How a line changes the depth of #if.
int nesting_of(std::string_view line) {
  const auto directive = directive_of(line);
  if (directive.empty()) return 0;
  return directive[0].starts_with("if") ? 1 : -static_cast<int>(directive[0] == "endif");
}

// Whether the #if on the first line ends only with the code.
bool encloses_all(std::string_view code) {
  auto inner = lines(trim(code));
  inner.pop_back();
  int depth = 0;
  return std::ranges::all_of(
      inner, [&](std::string_view line) { return (depth += nesting_of(line)) > 0; });
}

// Past the leading comments, `#pragma once` and the include guard.
std::size_t cpp_body_start(std::string_view code) {
  auto at = next_code_line(code, code.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
  const auto directive_at = [&](std::size_t start) {
    return directive_of(before(code.substr(start), "\n"));
  };
  while (true) {
    const auto first = directive_at(at);
    const auto following = next_code_line(code, next_line(code, at));
    if (first == Pieces{"pragma", "once"}) {
      at = following;
    } else if (first.size() == 2 && first[0] == "ifndef" &&
               directive_at(following) == Pieces{"define", first[1]} &&
               encloses_all(code.substr(at))) {
      return next_line(code, following);
    } else {
      return at;
    }
  }
}

// Past the leading comments, the docstring and the imports from __future__.
std::size_t python_body_start(std::string_view code) {
  auto at = next_code_line(code, code.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
  while (at < code.size()) {
    const auto line = trim(before(code.substr(at), "\n"));
    auto end = at;
    if (matches_any(line, {"[\"']*", "[rRuU][\"']*"})) {
      const auto open = code.find_first_of("\"'", at);
      const auto quote =
          code.substr(open, code.substr(open, 3) == std::string(3, code[open]) ? 3 : 1);
      end = find_or_end(code, quote, open + quote.size());
    } else if (!line.starts_with("from __future__")) {
      break;
    } else if (contains(line, "(")) {
      end = find_or_end(code, ")", at);
    }
    at = next_code_line(code, next_line(code, end));
  }
  return at;
}

}  // namespace

Strings kinds_by_name(std::string_view path) {
  const auto name = file_name(path);
  const auto ending = name.substr(std::min(name.rfind('.'), name.size()));
  static const Pieces cpp_endings =
      words(".c .cc .cpp .cxx .cu .cuh .h .hh .hpp .hxx .inl .inc .tpp");
  if (has(cpp_endings, ending)) return {"c++"};
  if (ending == ".py") return {"python", "setup"};
  if (ending == ".pyx") return {"python"};
  if (name == "CMakeLists.txt" || ending == ".cmake") return {"cmake"};
  if (has(words(".mk .sh .rockspec"), ending) || matches(name, "*[Mm]akefile*")) return {"make"};
  return {};
}

Strings kinds_of(std::string_view path, std::string_view text) {
  auto kinds = kinds_by_name(path);
  if (!matches_any(file_name(path), {"setup*.py", "build*.py"}) && !contains(text, "-std=c++"))
    std::erase(kinds, "setup");
  return kinds;
}

std::string code_of(std::string_view text, std::string_view kind) {
  if (kind == "c++") return cpp_code(text);
  return kind == "python" || kind == "setup" ? python_code(text, kind == "setup")
                                             : script_code(text);
}

bool is_conditional(std::string_view code, std::size_t offset) {
  const auto start = std::min(cpp_body_start(code), offset);
  int depth = 0;
  for (const auto line : lines(code.substr(start, offset - start))) depth += nesting_of(line);
  return depth > 0;
}

std::string_view line_at(std::string_view text, std::size_t offset) {
  return before(text.substr(line_start(text, offset)), "\n");
}

bool is_in_macro(std::string_view code, std::size_t offset) {
  auto start = line_start(code, offset);
  while (start > 0 && trim(line_at(code, start - 1)).ends_with('\\'))
    start = line_start(code, start - 1);
  const auto directive = directive_of(line_at(code, start));
  return !directive.empty() && directive[0] == "define";
}

std::optional<std::size_t> first_plain_include(std::string_view code) {
  int depth = 0;
  bool is_ported = false;  // Among an earlier port's definitions.
  for (auto at = cpp_body_start(code); at < code.size(); at = next_line(code, at)) {
    const auto line = before(code.substr(at), "\n");
    const auto directive = directive_of(line);
    if (depth == 0 && !directive.empty() && directive[0] == "include") return at;
    if (depth == 0) is_ported = directive.size() == 2 && directive[1].starts_with(kGuardPrefix);
    // Code, or a header that may use what is added, comes first.
    if (!is_ported && (directive.empty() ? !trim(line).empty() : directive[0] == "include")) break;
    depth += nesting_of(line);
  }
  return std::nullopt;
}

Strings included_names(std::string_view code) {
  Strings names;
  for (const auto line : lines(code)) {
    const auto directive = directive_of(line);
    if (directive.size() > 1 && directive[0] == "include") names.emplace_back(directive[1]);
  }
  return names;
}

std::string with_preamble(const std::string& text, std::string_view kind, const Strings& includes,
                          const std::string& definitions, const std::string& guard) {
  const bool is_cpp = kind == "c++";
  const auto code = code_of(text, is_cpp ? "c++" : "python");
  const auto names = is_cpp ? included_names(code) : to_strings(lines(code));
  std::string preamble;
  for (const auto& item : includes) {
    if (!has(names, is_cpp ? trim(item, "<>\"") : item))
      preamble += (is_cpp ? "#include " : "") + item + "\n";
  }
  if (!definitions.empty() && !contains(text, guard))
    preamble += fmt::format("#ifndef {0}\n#define {0}\n{1}\n#endif\n", guard, trim(definitions));
  auto at =
      is_cpp ? first_plain_include(code).value_or(cpp_body_start(code)) : python_body_start(code);
  // Code may follow the end of a block comment on the same line.
  const auto first_code = std::min(code.find_first_not_of(' ', at), code.size());
  if (is_cpp && contains(text.substr(at, first_code - at), "*/")) at = first_code;
  const auto lead = std::string_view(text).substr(0, at);
  if (!preamble.empty() && !lead.empty() && lead != kByteOrderMark && !lead.ends_with('\n'))
    preamble.insert(0, "\n");
  return fmt::format("{}{}{}", lead, with_line_ends_of(text, preamble), text.substr(at));
}

std::string with_line_ends_of(std::string_view text, const std::string& addition) {
  return before(text, "\n").ends_with('\r') ? replace_all(addition, "\n", "\r\n") : addition;
}

}  // namespace cudamedic::porting
