#pragma once

#include <map>

#include "util/text.hpp"
#include "version/version.hpp"

namespace cudamedic::inline version {

// A requirement by PEP 508, such as `jax[cuda12] >=0.4 ; python_version >= "3.9"`.
struct PackageRequirement {
  std::string name;        // Normalised.
  Strings extras;          // Normalised.
  std::string specifiers;  // Without spaces or parentheses.
  std::string url;         // Given after "@", in place of specifiers.
  std::string marker;
  // False for specifiers or a marker that the PEPs forbid. Old packages have them: ">=1.8.*".
  bool is_valid = true;

  // Nothing unless the text is a name followed by extras, specifiers, a URL or a marker.
  static std::optional<PackageRequirement> parse(std::string_view text);

  // Whether its marker tests which extras of the requiring package were asked for.
  [[nodiscard]] bool is_for_extra() const;
};

// PEP 503's form of a distribution's name.
std::string normal_distribution_name(std::string_view name);

using MarkerValues = std::map<std::string_view, std::string>;

// Nothing when the marker is malformed. A comparison holds if `values` lacks its variable.
std::optional<bool> evaluate_marker(std::string_view marker, const MarkerValues& values);

// For CPython on Linux. An empty or malformed marker holds.
bool marker_holds(std::string_view marker, const Version& python, std::string_view architecture);

// Whether the marker reads this variable.
bool marker_tests(std::string_view marker, std::string_view variable);

}  // namespace cudamedic::inline version
