#pragma once

#include "model/check.hpp"
#include "verify/suites.hpp"

namespace cudamedic::verify {

// Whether the forward-compatibility libcuda is all that there is of a driver and a GPU.
bool has_only_compat(const Machine& machine);

// Why a check failed, or had no GPU: from what it printed, weighed against the machine.
std::vector<Finding> causes_of(const Check& check, const Suite& suite, const diagnose::Case& c);

// The errors of `doctor` in what a suite loads only when it comes to use the GPU.
std::vector<Finding> later_load_failures(const Suite& suite, const diagnose::Case& c,
                                         const std::vector<Finding>& diagnosed);

// What `doctor` says of a framework that is built without CUDA, unless that is only a note.
std::vector<Finding> cpu_only_findings(const Suite& suite, const diagnose::Case& c);

}  // namespace cudamedic::verify
