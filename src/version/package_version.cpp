#include "version/package_version.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

namespace cudamedic::inline version {
namespace {

using Number = PackageVersion::Number;

std::optional<Number> take_number(std::string_view& rest) {
  const auto digits = rest.substr(0, rest.find_first_not_of("0123456789"));
  const auto number = to_integer(digits);
  if (number) rest.remove_prefix(digits.size());
  return number;
}

// Takes a `separator` only together with the number that follows it.
std::optional<Number> take_number_after(std::string_view& rest, std::string_view separator) {
  auto ahead = rest;
  const auto number = take_prefix(ahead, separator) ? take_number(ahead) : std::nullopt;
  if (number) rest = ahead;
  return number;
}

// Takes a suffix such as ".post1" or "-beta". Its separators and its number are optional.
std::optional<Number> take_suffix(std::string_view& rest,
                                  std::initializer_list<std::string_view> spellings) {
  auto ahead = rest;
  const auto skip_separator = [&] {
    if (ahead.find_first_of("-_.") == 0) ahead.remove_prefix(1);
  };
  skip_separator();
  if (std::ranges::none_of(spellings, [&](auto word) { return take_prefix(ahead, word); }))
    return std::nullopt;
  skip_separator();
  rest = ahead;
  return take_number(rest).value_or(0);
}

bool is_number(std::string_view segment) { return std::ranges::all_of(segment, is_digit); }

Number release_part(const PackageVersion& version, std::size_t index) {
  return index < version.release.size() ? version.release[index] : 0;
}

// Orders the versions of one release: 1.0.dev1 < 1.0a1.dev1 < 1.0a1 < 1.0 < 1.0.post1.
auto suffix_key(const PackageVersion& version) {
  const bool is_only_dev = version.dev && !version.pre && !version.post;
  return std::tuple(!is_only_dev, !version.pre, version.pre, version.post, !version.dev,
                    version.dev);
}

// Numbers sort after words, and by value.
std::strong_ordering compare_segments(const std::string& left, const std::string& right) {
  const auto digits = [](const std::string& text) { return is_number(text) ? text.size() : 0; };
  return digits(left) == digits(right) ? left <=> right : digits(left) <=> digits(right);
}

}  // namespace

std::optional<PackageVersion> PackageVersion::parse(std::string_view text) {
  const auto lowered = lower_case(trim(text));
  std::string_view rest = lowered;
  take_prefix(rest, "v");
  PackageVersion version;
  auto part = take_number(rest);
  if (part && take_prefix(rest, "!")) {
    version.epoch = *part;
    part = take_number(rest);
  }
  if (!part) return std::nullopt;
  for (; part; part = take_number_after(rest, ".")) version.release.push_back(*part);

  if (const auto alpha = take_suffix(rest, {"alpha", "a"})) {
    version.pre = {"a", *alpha};
  } else if (const auto beta = take_suffix(rest, {"beta", "b"})) {
    version.pre = {"b", *beta};
  } else if (const auto candidate = take_suffix(rest, {"preview", "pre", "rc", "c"})) {
    version.pre = {"rc", *candidate};
  }
  version.post = take_number_after(rest, "-");
  if (!version.post) version.post = take_suffix(rest, {"post", "rev", "r"});
  version.dev = take_suffix(rest, {"dev"});

  if (rest.empty()) return version;
  if (!take_prefix(rest, "+")) return std::nullopt;
  for (auto segment : split(rest, "-_.")) {
    if (segment.empty() || !is_plain_text(segment, "")) return std::nullopt;
    if (is_number(segment))
      segment.remove_prefix(std::min(segment.find_first_not_of('0'), segment.size() - 1));
    version.local.emplace_back(segment);
  }
  return version;
}

std::string PackageVersion::text() const {
  auto text = epoch == 0 ? "" : fmt::format("{}!", epoch);
  for (const auto part : release) text += fmt::format("{}.", part);
  if (!release.empty()) text.pop_back();
  if (pre) text += fmt::format("{}{}", pre->first, pre->second);
  if (post) text += fmt::format(".post{}", *post);
  if (dev) text += fmt::format(".dev{}", *dev);
  return local.empty() ? text : text + "+" + join(local, ".");
}

bool PackageVersion::shares_release(const PackageVersion& other, std::size_t count) const {
  for (std::size_t index = 0; index < count; ++index) {
    if (release_part(*this, index) != release_part(other, index)) return false;
  }
  return epoch == other.epoch;
}

std::weak_ordering PackageVersion::operator<=>(const PackageVersion& other) const {
  if (epoch != other.epoch) return epoch <=> other.epoch;
  for (std::size_t index = 0; index < std::max(release.size(), other.release.size()); ++index) {
    if (const auto order = release_part(*this, index) <=> release_part(other, index); order != 0)
      return order;
  }
  if (const auto order = suffix_key(*this) <=> suffix_key(other); order != 0) return order;
  return std::lexicographical_compare_three_way(local.begin(), local.end(), other.local.begin(),
                                                other.local.end(), compare_segments);
}

}  // namespace cudamedic::inline version
