#include "catalog/signature.hpp"

#include <array>

#include "catalog/toml_row.hpp"
#include "formats/fields.hpp"

namespace cudamedic {
namespace {

constexpr std::string_view kSignatureHeader = "[[signature]]";

Signature read_signature(const Row& file) {
  constexpr std::array<std::string_view, 7> kRanks = {
      "harmless", "warning", "specific", "generic", "consequence", "unknown", "context"};
  constexpr std::array<std::string_view, 5> kReaders = {"", "symbol", "api", "memory", "status"};
  const auto row = file.rows("signature").at(0);
  auto commands = manual_steps(row.list<std::string>("commands"));
  for (auto& command : commands) command.side_effect = row.text("side_effect");
  return {.name = row.required("name"),
          .pattern = row.required("pattern"),
          .unless = row.text("unless"),
          .wraps = row.flag("wraps"),
          .with = row.list<std::string>("with"),
          .without = row.list<std::string>("without"),
          .rank = named_value<Rank>(kRanks, row.required("rank"), "rank"),
          .causes = row.list<std::string>("causes"),
          .message = row.text("message"),
          .fix = {row.text("fix"), commands},
          .separate = row.text("separate"),
          .reading = named_value<Reading>(kReaders, row.text("reader"), "reader")};
}

Strings read_keys(const std::string& place, std::string_view line) {
  // A line without escapes needs no parser, which would double the time of a short answer.
  const bool is_plain = line.ends_with(']') && !contains(line, "\\") && !contains(line, "'''") &&
                        !contains(line, "\"\"\"");
  auto keys = is_plain ? to_strings(quoted_strings(line))
                       : read_toml(place, line,
                                   [](const Row& row) { return row.list<std::string>("keys"); });
  if (keys.empty()) throw DataError(place + ": it has no line `keys = [...]`");
  for (const auto& key : keys) {
    if (key.size() < kShortestKey)
      throw DataError(
          fmt::format("{}: the key '{}' is under {} bytes long", place, key, kShortestKey));
  }
  return keys;
}

// The offset of the next line that starts with `start`, or the end.
std::size_t next_line_with(std::string_view text, std::string_view start, std::size_t from) {
  auto at = text.find(start, from);
  while (at != std::string_view::npos && at > 0 && text[at - 1] != '\n')
    at = text.find(start, at + 1);
  return std::min(at, text.size());
}

}  // namespace

Signature SignatureText::parse() const {
  auto signature = read_toml(origin, text, read_signature);
  const auto shared =
      read_toml(origin, preamble, [](const Row& file) { return file.text("unless"); });
  if (!shared.empty())
    signature.unless =
        signature.unless.empty() ? shared : fmt::format("(?:{})|{}", signature.unless, shared);
  return signature;
}

std::vector<SignatureText> split_signatures(const std::string& origin, std::string_view file) {
  if (file.starts_with("\xEF\xBB\xBF")) file.remove_prefix(3);
  std::vector<SignatureText> texts;
  const auto preamble = file.substr(0, next_line_with(file, kSignatureHeader, 0));
  for (auto start = preamble.size(); start < file.size();) {
    const auto end = next_line_with(file, kSignatureHeader, start + 1);
    const auto text = file.substr(start, end - start);
    auto place = fmt::format("{}: signature {}", origin, texts.size() + 1);
    auto keys = read_keys(place, trim(before(text.substr(next_line_with(text, "keys", 0)), "\n")));
    texts.push_back(
        {.origin = std::move(place), .text = text, .preamble = preamble, .keys = std::move(keys)});
    start = end;
  }
  if (texts.empty())
    throw DataError(fmt::format("{}: no line starts with {}", origin, kSignatureHeader));
  return texts;
}

}  // namespace cudamedic
