#pragma once

#include <vector>

#include "formats/pins.hpp"

namespace cudamedic::resolve {

// The pins that pip would take with `python`. If that is unknown, or would take none, those of the
// newest Python that takes the most packages: old projects name only the Pythons of their day.
std::vector<formats::FileRequirement> pins_that_apply(
    const std::vector<formats::FileRequirement>& pins, const Version& python,
    std::string_view architecture);

}  // namespace cudamedic::resolve
