#pragma once

#include <compare>

#include "util/text.hpp"

namespace cudamedic::inline version {

// A Python package's version, by PEP 440: [epoch!]release[{a|b|rc}N][.postN][.devN][+local].
struct PackageVersion {
  using Number = std::int64_t;

  Number epoch = 0;
  std::vector<Number> release;
  std::optional<std::pair<std::string, Number>> pre;  // "a", "b" or "rc", and its number.
  std::optional<Number> post, dev;
  Strings local;  // Its segments, in lower case; numbers have no leading zeros.

  // Accepts every spelling that PEP 440 does, such as "v1.0-Beta.2".
  static std::optional<PackageVersion> parse(std::string_view text);

  // The normalised spelling.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool is_prerelease() const { return pre || dev; }
  // Whether the epochs agree, and the first `count` parts of the releases, padded with zeros.
  [[nodiscard]] bool shares_release(const PackageVersion& other, std::size_t count) const;

  std::weak_ordering operator<=>(const PackageVersion& other) const;
  bool operator==(const PackageVersion& other) const { return (*this <=> other) == 0; }
};

}  // namespace cudamedic::inline version
