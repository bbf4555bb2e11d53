#include "version/package_version.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <tuple>

namespace cudamedic::inline version {
namespace {

using Number = PackageVersion::Number;

// PEP 440's own pattern, for lower-case text.
constexpr const char* kPackageVersion =
    R"(v?(?:(\d+)!)?(\d+(?:\.\d+)*))"  // The epoch and the release.
    R"((?:[-_.]?(alpha|a|beta|b|preview|pre|rc|c)[-_.]?(\d*))?)"
    R"((-\d+|[-_.]?(?:post|rev|r)[-_.]?\d*)?)"
    R"(([-_.]?dev[-_.]?\d*)?)"
    R"((?:\+([a-z\d]+(?:[-_.][a-z\d]+)*))?)";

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
  static const RE2 pattern(kPackageVersion, RE2::Latin1);
  struct {
    std::string epoch, release, stage, pre, post, dev, local;
  } parts;
  if (!RE2::FullMatch(lower_case(trim(text)), pattern, &parts.epoch, &parts.release, &parts.stage,
                      &parts.pre, &parts.post, &parts.dev, &parts.local))
    return std::nullopt;
  bool has_overflowed = false;
  // The number that ends a part, or zero.
  const auto number_in = [&](std::string_view part) {
    const auto digits = part.substr(part.find_last_not_of("0123456789") + 1);
    has_overflowed |= !digits.empty() && !to_integer(digits);
    return to_integer(digits).value_or(0);
  };
  PackageVersion version{.epoch = number_in(parts.epoch)};
  for (const auto part : split(parts.release, ".")) version.release.push_back(number_in(part));
  if (!parts.stage.empty())
    version.pre = {parts.stage[0] <= 'b' ? parts.stage.substr(0, 1) : "rc", number_in(parts.pre)};
  if (!parts.post.empty()) version.post = number_in(parts.post);
  if (!parts.dev.empty()) version.dev = number_in(parts.dev);
  for (auto segment : words(parts.local, "-_.")) {
    if (is_number(segment))
      segment.remove_prefix(std::min(segment.find_first_not_of('0'), segment.size() - 1));
    version.local.emplace_back(segment);
  }
  return has_overflowed ? std::nullopt : std::optional(std::move(version));
}

std::string PackageVersion::text() const {
  auto text = epoch == 0 ? "" : fmt::format("{}!", epoch);
  text += fmt::to_string(fmt::join(release, "."));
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
