#include "catalog/signature.hpp"

#include <array>

#include "catalog/toml_row.hpp"

namespace cudamedic::inline catalog {
namespace {

Signature read_signature(const Row& row) {
  constexpr std::array<std::string_view, 7> kRanks = {
      "harmless", "warning", "specific", "generic", "consequence", "unknown", "context"};
  constexpr std::array<std::string_view, 5> kReaders = {"", "symbol", "api", "memory", "status"};
  auto commands = manual_lines(row.list<std::string>("commands"));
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
          .remedy = {row.text("fix"), commands},
          .framework = row.text("framework"),
          .separate = row.text("separate"),
          .reading = named_value<Reading>(kReaders, row.text("reader"), "reader")};
}

// An `unless` at the top of a file holds for each of its signatures.
Signature signature_in_file(const Row& row, const Row& file) {
  auto signature = read_signature(row);
  if (const auto shared = file.text("unless"); !shared.empty())
    signature.unless =
        signature.unless.empty() ? shared : fmt::format("(?:{})|{}", signature.unless, shared);
  return signature;
}

Strings checked_keys(const std::string& place, Strings keys) {
  if (keys.empty()) throw DataError(place + ": 'keys' is missing");
  for (const auto& key : keys) {
    if (key.size() < kShortestKey)
      throw DataError(
          fmt::format("{}: the key '{}' is under {} bytes long", place, key, kShortestKey));
  }
  return keys;
}

}  // namespace

std::vector<SignatureText> read_signatures(const std::string& origin, std::string_view text) {
  return read_toml(origin, text, [&](const Row& file) {
    std::vector<SignatureText> texts;
    for (const auto& row : file.rows("signature")) {
      const auto place = fmt::format("signature {}", texts.size() + 1);
      texts.push_back({fmt::format("{}: {}", origin, place),
                       checked_keys(place, row.list<std::string>("keys")),
                       [signature = signature_in_file(row, file)] { return signature; }});
    }
    if (texts.empty()) throw DataError("it has no [[signature]]");
    return texts;
  });
}

SignatureText signature_text(const BuiltInSignature& entry) {
  const std::string origin(entry.file);
  auto keys = to_strings(words(entry.keys, std::string_view("\0", 1)));
  return {origin, checked_keys(origin, std::move(keys)), [&entry] {
            return read_toml(std::string(entry.file), entry.document, [](const Row& document) {
              return signature_in_file(document.row("signature"), document);
            });
          }};
}

}  // namespace cudamedic::inline catalog
