#include "util/escape.hpp"

#include <cxxabi.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "util/text.hpp"

namespace cudamedic::inline util {
namespace {

bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

// The length of the character that starts `text`, or 0 when it is not safe to show.
std::size_t printable_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7F ? 1 : 0;
  if (lead < 0xC2 || lead > 0xF4) return 0;
  std::size_t length = 2;
  if (lead >= 0xE0) length = lead >= 0xF0 ? 4 : 3;
  if (text.size() < length) return 0;
  unsigned code = lead & (0x7FU >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if (!is_continuation(byte)) return 0;
    code = (code << 6U) | (static_cast<unsigned char>(byte) & 0x3FU);
  }
  const bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
  const bool invalid = overlong || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF);
  const bool reorders = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return invalid || reorders || code < 0xA0 ? 0 : length;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const auto length = printable_length(text);
    if (length == 0) safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    safe += text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return safe;
}

std::string markup_text(std::string_view text) {
  auto safe = printable(text);
  for (const auto& [letter, entity] : {std::pair("&", "&amp;"),
                                       {"<", "&lt;"},
                                       {">", "&gt;"},
                                       {"\"", "&quot;"},
                                       {"'", "&#39;"},
                                       {"\xEF\xBF\xBE", "?"},
                                       {"\xEF\xBF\xBF", "?"}})
    safe = replace_all(safe, letter, entity);
  return safe;
}

std::string markup_lines(std::string_view text) {
  Strings rows;
  for (const auto line : lines(text)) rows.push_back(markup_text(line));
  return join(rows, "\n");
}

std::string shell_word(std::string_view text) {
  if (!text.empty() && is_plain_text(text, "@%+=:,./-")) return std::string(text);
  if (printable(text) == text) return "'" + replace_all(text, "'", "'\\''") + "'";
  return "$'" + printable(replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'")) + "'";
}

std::string shell_words(const std::vector<std::string>& texts) {
  std::string line;
  for (const auto& text : texts) line += (line.empty() ? "" : " ") + shell_word(text);
  return line;
}

std::size_t display_width(std::string_view text) {
  return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, is_continuation));
}

std::string demangle(std::string_view symbol) {
  // The demangler recurses, and its output can grow exponentially with its input.
  constexpr std::size_t kLongestSymbol = 1024;
  std::string name(symbol);
  if (!symbol.starts_with("_Z") || symbol.size() > kLongestSymbol) return name;
  const std::unique_ptr<char, decltype(&std::free)> readable(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), &std::free);
  return readable ? readable.get() : name;
}

}  // namespace cudamedic::inline util
