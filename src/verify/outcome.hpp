#pragma once

// What a check's program reported, and the causes behind a failure.

#include "model/check.hpp"
#include "os/process.hpp"
#include "verify/suites.hpp"

namespace cudamedic::verify {

// The values of a program's lines "key: value".
Pieces values_in(std::string_view output, std::string_view key);

// Records the result of one of our programs. It passes only if it prints "ok:" and exits 0.
void record_program(Check& check, const os::ProcessResult& end);
void record_compiler(Check& check, const os::ProcessResult& end, const std::string& success);

// Fails an import that mapped other copies of the stack's libraries than the package's trace names.
void compare_with_trace(Check& check, std::string_view output, const Package& package,
                        const Catalog& catalog, os::Reader& reader);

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
