#pragma once

#include "catalog/catalog.hpp"
#include "model/check.hpp"
#include "model/package.hpp"
#include "os/process.hpp"
#include "os/reader.hpp"

namespace cudamedic::verify {

// The values of a program's lines "key: value".
Pieces values_in(std::string_view output, std::string_view key);

// Records the result of one of our programs. It passes only if it prints "ok:" and exits 0.
void record_program(Check& check, const os::ProcessResult& end);
void record_compiler(Check& check, const os::ProcessResult& end, const std::string& success);

// Fails an import that mapped other copies of the stack's libraries than the package's trace names.
void compare_with_trace(Check& check, std::string_view output, const Package& package,
                        const Catalog& catalog, os::Reader& reader);

}  // namespace cudamedic::verify
