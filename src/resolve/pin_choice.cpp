
#include <set>

#include "resolve/request.hpp"

namespace cudamedic::resolve {
namespace {

std::set<std::string> required_names(const std::vector<formats::FileRequirement>& pins) {
  std::set<std::string> names;
  for (const auto& pin : pins) {
    if (!pin.is_constraint && pin.name != "python") names.insert(pin.name);
  }
  return names;
}

std::vector<formats::FileRequirement> pins_for(std::vector<formats::FileRequirement> pins,
                                               const Version& python,
                                               std::string_view architecture) {
  std::erase_if(pins, [&](const formats::FileRequirement& pin) {
    return !marker_holds(pin.marker, python, architecture);
  });
  const auto required = required_names(pins);
  // torchvision and torchaudio bring torch with them.
  std::erase_if(pins, [&](const formats::FileRequirement& pin) {
    return pin.is_constraint &&
           !any(required, [&](const std::string& name) { return name.starts_with(pin.name); });
  });
  return pins;
}

}  // namespace

std::vector<formats::FileRequirement> pins_that_apply(
    const std::vector<formats::FileRequirement>& pins, const Version& python,
    std::string_view architecture) {
  constexpr int kBeyondAnyPython = 30;
  constexpr int kBeyondAnyPatch = 99;
  std::vector<formats::FileRequirement> best;
  if (python.known()) best = pins_for(pins, python, architecture);
  if (!required_names(best).empty()) return best;
  for (int minor = kBeyondAnyPython; minor >= 0; --minor) {
    auto taken = pins_for(pins, Version::of({3, minor, kBeyondAnyPatch}), architecture);
    if (best.empty() || required_names(taken).size() > required_names(best).size())
      best = std::move(taken);
  }
  return best;
}

}  // namespace cudamedic::resolve
