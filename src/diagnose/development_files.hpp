#pragma once

#include "diagnose/case.hpp"
#include "diagnose/report.hpp"

namespace cudamedic::diagnose {

// The installation of cuDNN or TensorRT that a build could use, best for the goal; or null.
const Library* buildable_library(const Case& c, const std::string& name);

// Reports a library that is absent, has no headers or is unreadable. Returns whether it did.
bool report_unusable_library(const Case& c, Report& report, const std::string& name,
                             Severity severity);

// Reports each installation whose header and library are of different versions.
void report_split_versions(const Case& c, Report& report, const std::string& name);

// Reports a process that would load parts of the library from different versions.
void report_mixed_parts(const Case& c, Report& report, const std::string& name);

}  // namespace cudamedic::diagnose
