#pragma once

// What a kind of log message means. docs/extending.md describes the fields.

#include <cstdint>
#include <string>
#include <vector>

#include "model/finding.hpp"
#include "util/text.hpp"

namespace cudamedic {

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
  Fix fix;
  std::string separate;
  Reading reading = Reading::plain;
};

// A signature of which only the keys have been read. A log touches a handful of the hundreds, and
// parsing them all would take longer than the rest of the answer.
struct SignatureText {
  std::string origin;

  std::string_view text;
  std::string_view preamble;  // What its file says before the first signature.
  Strings keys;

  // Throws DataError.
  [[nodiscard]] Signature parse() const;
};

// Throws DataError.
std::vector<SignatureText> split_signatures(const std::string& origin, std::string_view file);

}  // namespace cudamedic
