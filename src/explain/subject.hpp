#pragma once

#include "diagnose/case.hpp"
#include "explain/symptom.hpp"

namespace cudamedic::explain {

// Whether a finding of the right id is also about the package, file or GPU that the log is about.
bool shares_subject(const Finding& finding, const Symptom& symptom, const diagnose::Case& c);

}  // namespace cudamedic::explain
