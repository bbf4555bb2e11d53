#pragma once

#include "diagnose/case.hpp"
#include "diagnose/report.hpp"

namespace cudamedic::diagnose {

// The installation of cuDNN or TensorRT that a build could use, best for the goal; or null.
const Library* buildable_library(const Case& c, const std::string& name);

// Reports why a build that needs the library has none to use: it is absent, has no headers, or
// cannot be read. Whether there was anything to report.
bool report_unusable_library(const Case& c, Report& report, const std::string& name,
                             Severity severity);

// Reports each installation whose header and library are of different versions.
void report_split_versions(const Case& c, Report& report, const std::string& name);

// Reports a process that would load parts of the library from different versions.
void report_mixed_parts(const Case& c, Report& report, const std::string& name);

}  // namespace cudamedic::diagnose
