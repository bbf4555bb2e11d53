#pragma once

#include "model/check.hpp"

namespace cudamedic::output {

// The checks as JUnit XML, for CI services.
std::string junit_xml(const Verification& verification, const std::string& hostname);

}  // namespace cudamedic::output
