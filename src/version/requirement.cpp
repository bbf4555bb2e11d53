#include "version/requirement.hpp"

namespace cudamedic::inline version {
namespace {

bool is_package_name(std::string_view text) {
  return !text.empty() && is_plain_text(text, ".-") && trim(text, ".-_") == text;
}

}  // namespace

std::string normal_distribution_name(std::string_view name) {
  return lower_case(join(to_strings(words(name, "-_.")), "-"));
}

std::optional<PackageRequirement> PackageRequirement::parse(std::string_view text) {
  text = trim(text);
  const auto name = text.substr(0, text.find_first_of(" \t[(<>=!~@;"));
  if (!is_package_name(name)) return std::nullopt;
  PackageRequirement requirement{.name = normal_distribution_name(name)};
  auto rest = trim(text.substr(name.size()));

  if (take_prefix(rest, "[")) {
    if (!contains(rest, "]")) return std::nullopt;
    const auto list = trim(before(rest, "]"));
    for (const auto extra : list.empty() ? Pieces() : split(list, ",")) {
      if (!is_package_name(trim(extra))) return std::nullopt;
      requirement.extras.push_back(normal_distribution_name(trim(extra)));
    }
    rest = trim(after(rest, "]"));
  }

  if (take_prefix(rest, "@")) {
    // A URL may hold a semicolon, so it ends only at a space.
    rest = trim(rest);
    requirement.url = rest.substr(0, rest.find_first_of(" \t"));
    rest = trim(rest.substr(requirement.url.size()));
    // pip also takes "URL; marker".
    const bool has_early_semicolon = !rest.empty() && requirement.url.ends_with(';');
    if (has_early_semicolon) requirement.url.pop_back();
    if (requirement.url.empty() || !(rest.empty() || has_early_semicolon || rest[0] == ';'))
      return std::nullopt;
    requirement.is_valid = !has_early_semicolon;
  } else {
    auto specifiers = trim(before(rest, ";"));
    rest.remove_prefix(before(rest, ";").size());
    if (specifiers.starts_with('(') && specifiers.ends_with(')'))
      specifiers = trim(specifiers.substr(1, specifiers.size() - 2));
    if (!specifiers.empty() && !matches_any(specifiers, {"[<>]*", "[=!~]=*"})) return std::nullopt;
    requirement.specifiers = join(to_strings(words(specifiers)), "");
    requirement.is_valid = are_valid_specifiers(specifiers);
  }

  if (rest.empty()) return requirement;
  take_prefix(rest, ";");
  requirement.marker = trim(rest);
  if (!evaluate_marker(requirement.marker, {}).has_value()) requirement.is_valid = false;
  return requirement;
}

bool PackageRequirement::is_for_extra() const { return marker_tests(marker, "extra"); }

}  // namespace cudamedic::inline version
