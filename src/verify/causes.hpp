#pragma once

#include "model/check.hpp"
#include "verify/suites.hpp"

namespace cudamedic::verify {

// Whether the machine has the forward-compatibility libcuda, but no driver and no GPU.
bool has_only_compat(const Machine& machine);

// Why a check failed or had no GPU, judged from its output and from the machine.
std::vector<Finding> causes_of(const Check& check, const Suite& suite, const Case& c);

// Those of doctor's errors that concern libraries which a suite loads only when it uses the GPU.
std::vector<Finding> later_load_failures(const Suite& suite, const Case& c,
                                         std::vector<Finding> findings);

// What `doctor` says of a framework that is built without CUDA, unless that is only a note.
std::vector<Finding> cpu_only_findings(const Suite& suite, const Case& c);

}  // namespace cudamedic::verify
