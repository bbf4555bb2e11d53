#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cudamedic::inline util {

using Strings = std::vector<std::string>;
using Pieces = std::vector<std::string_view>;

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_word_character(char c) {
  return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
constexpr bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// Removes `prefix` from the start of `text`, and says whether it was there.
constexpr bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view trim(std::string_view text, std::string_view characters = " \t\r\n");
// Splits at any of `separators`, and keeps empty pieces.
Pieces split(std::string_view text, std::string_view separators);
// Splits at any of `separators`, and drops empty pieces.
Pieces words(std::string_view text, std::string_view separators = " \t\r\n");
// Lines without their LF or CRLF.
Pieces lines(std::string_view text);
std::size_t count_line_feeds(std::string_view text);
// Each CRLF or CR as LF.
std::string with_line_feeds(std::string_view text);
// What precedes the first `marker`; all of `text` when there is none.
std::string_view before(std::string_view text, std::string_view marker);
// What follows the first `marker`; empty when there is none.
std::string_view after(std::string_view text, std::string_view marker);

Strings to_strings(const Pieces& pieces);
std::string join(const Strings& items, std::string_view separator);
// "a", "a and b", "a, b and c".
std::string join_as_prose(const Strings& items);
// "1 file", "2 files".
std::string counted(std::size_t count, std::string_view thing);
// Its words with one space between.
std::string single_spaced(std::string_view text);
// Whether it holds only letters, digits, underscores and `others`.
bool is_plain_text(std::string_view text, std::string_view others);
std::string lower_case(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

// The whole of `text`, less surrounding space, as a number.
std::optional<std::int64_t> to_integer(std::string_view text, int base = 10);
// The bytes that pairs of hexadecimal digits stand for.
std::string from_hex(std::string_view digits);
// Shell-style matching with `*`, `?` and `[...]`.
bool matches(std::string_view text, std::string_view pattern);
bool matches_any(std::string_view text, const Strings& patterns);
// The candidate that `word` is probably a typo of; empty when none is that close.
std::string nearest(std::string_view word, const Strings& candidates);
// The same in every release, so that it can name a folder.
std::uint64_t stable_hash(std::string_view text);
// "2.8 GiB", "64 MiB".
std::string size_text(std::int64_t bytes);

}  // namespace cudamedic::inline util
