#pragma once

// What a kind of log message means. docs/extending.md describes the fields.

#include "catalog/built_in_data.hpp"
#include "model/finding.hpp"

namespace cudamedic::inline catalog {

inline constexpr std::string_view kSignatureFolder = "signatures/";
inline constexpr std::size_t kShortestKey = 8;

// In the order in which they claim a line.
enum class Rank : std::uint8_t {
  harmless,
  warning,
  specific,
  generic,
  consequence,
  unknown,
  context
};

enum class Reading : std::uint8_t { plain, symbol, api, memory, status };

struct Signature {
  std::string name, pattern, unless;
  bool wraps = false;
  Strings with, without;
  Rank rank = Rank::specific;
  Strings causes;
  std::string message;
  Remedy remedy;
  std::string framework;
  Strings tools;
  std::string separate;
  Reading reading = Reading::plain;
};

// A signature with its keys. A built-in one is parsed only when a log holds one of them: parsing
// all the hundreds would take longer than the rest of the answer.
struct SignatureText {
  std::string origin;
  Strings keys;
  std::function<Signature()> parse;  // Throws DataError.
};

// Those of a user's file, which is checked whole. Throws DataError.
std::vector<SignatureText> read_signatures(const std::string& origin, std::string_view text);
SignatureText signature_text(const BuiltInSignature& entry);

}  // namespace cudamedic::inline catalog
