#include "util/text.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <charconv>
#include <numeric>

namespace cudamedic::inline util {
namespace {

constexpr bool is_wildcard(char c) { return c == '*' || c == '?' || c == '[' || c == '\\'; }

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t column = 1; column < row.size(); ++column) {
      const std::size_t replaced = diagonal + (letter == to[column - 1] ? 0 : 1);
      diagonal = row[column];
      row[column] = std::min({replaced, row[column] + 1, row[column - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text, std::string_view characters) {
  const auto start = text.find_first_not_of(characters);
  if (start == std::string_view::npos) return {};
  return text.substr(start, text.find_last_not_of(characters) - start + 1);
}

Pieces split(std::string_view text, std::string_view separators) {
  Pieces pieces;
  while (true) {
    const auto end =
        separators.size() == 1 ? text.find(separators[0]) : text.find_first_of(separators);
    pieces.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

Pieces words(std::string_view text, std::string_view separators) {
  auto pieces = split(text, separators);
  std::erase(pieces, std::string_view());
  return pieces;
}

Pieces lines(std::string_view text) {
  auto pieces = split(text, "\n");
  if (pieces.back().empty()) pieces.pop_back();
  for (auto& line : pieces) {
    if (line.ends_with('\r')) line.remove_suffix(1);
  }
  return pieces;
}

std::size_t count_line_feeds(std::string_view text) {
  std::size_t count = 0;
  // Blocks of a fixed size, which compilers turn into vector instructions.
  for (constexpr std::size_t kBlock = 128; text.size() >= kBlock; text.remove_prefix(kBlock)) {
    std::uint8_t in_block = 0;
    for (std::size_t at = 0; at < kBlock; ++at)
      in_block = static_cast<std::uint8_t>(in_block + (text[at] == '\n' ? 1 : 0));
    count += in_block;
  }
  return count + static_cast<std::size_t>(std::ranges::count(text, '\n'));
}

std::string with_line_feeds(std::string_view text) {
  return replace_all(replace_all(text, "\r\n", "\n"), "\r", "\n");
}

std::string_view before(std::string_view text, std::string_view marker) {
  return text.substr(0, text.find(marker));
}

std::string_view after(std::string_view text, std::string_view marker) {
  const auto at = text.find(marker);
  return at == std::string_view::npos ? std::string_view() : text.substr(at + marker.size());
}

Strings to_strings(const Pieces& pieces) { return {pieces.begin(), pieces.end()}; }

std::string join(const Strings& items, std::string_view separator) {
  std::string text;
  for (const auto& item : items) {
    if (&item != &items.front()) text += separator;
    text += item;
  }
  return text;
}

std::string counted(std::size_t count, std::string_view thing) {
  return std::to_string(count) + " " + std::string(thing) + (count == 1 ? "" : "s");
}

std::string join_as_prose(const Strings& items) {
  if (items.size() < 2) return join(items, "");
  return join({items.begin(), items.end() - 1}, ", ") + " and " + items.back();
}

std::string single_spaced(std::string_view text) { return join(to_strings(words(text)), " "); }

bool is_plain_text(std::string_view text, std::string_view others) {
  return std::ranges::all_of(
      text, [&](char c) { return is_word_character(c) || contains(others, {&c, 1}); });
}

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  for (char& letter : lowered) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lowered;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string replaced;
  while (!from.empty() && contains(text, from)) {
    replaced.append(before(text, from)).append(to);
    text = after(text, from);
  }
  return replaced.append(text);
}

std::optional<std::int64_t> to_integer(std::string_view text, int base) {
  text = trim(text);
  if (base == 16 && text.starts_with("0x")) text.remove_prefix(2);
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

bool matches(std::string_view text, std::string_view pattern) {
  // Most candidates differ in the literal start or end, which is far cheaper to test.
  for (; !pattern.empty() && !is_wildcard(pattern[0]); pattern.remove_prefix(1)) {
    if (!text.starts_with(pattern[0])) return false;
    text.remove_prefix(1);
  }
  if (pattern.empty()) return text.empty();
  if (pattern == "*") return true;
  if (!contains("*?]", pattern.substr(pattern.size() - 1)) && !text.ends_with(pattern.back()))
    return false;
  return fnmatch(std::string(pattern).c_str(), std::string(text).c_str(), 0) == 0;
}

bool matches_any(std::string_view text, const Strings& patterns) {
  return std::ranges::any_of(patterns, [&](const auto& pattern) { return matches(text, pattern); });
}

std::string nearest(std::string_view word, const Strings& candidates) {
  std::string best;
  std::size_t best_distance = std::max<std::size_t>(2, word.size() / 4) + 1;
  for (const auto& candidate : candidates) {
    const auto distance = edit_distance(word, candidate);
    if (distance < best_distance) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best;
}

std::uint64_t stable_hash(std::string_view text) {
  std::uint64_t hash = 0xCBF29CE484222325U;  // FNV-1a
  for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3U;
  return hash;
}

std::string size_text(std::int64_t bytes) {
  const double mebibytes = static_cast<double>(bytes) / (1 << 20);
  if (bytes > 0 && mebibytes < 1) return fmt::format("{} KiB", (bytes + 1023) / 1024);
  if (mebibytes < 1024) return fmt::format("{:.0f} MiB", mebibytes);
  return fmt::format("{:.1f} GiB", mebibytes / 1024);
}

std::string from_hex(std::string_view digits) {
  std::string bytes;
  for (std::size_t at = 0; at < digits.size(); at += 2)
    bytes += static_cast<char>(to_integer(digits.substr(at, 2), 16).value_or(0));
  return bytes;
}

}  // namespace cudamedic::inline util
