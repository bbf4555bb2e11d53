#pragma once

// Most of an extension's build is the parsing of <torch/extension.h>: all of torch::nn, the
// optimizers, the JIT and pybind11, which nvcc reads three times. A file that uses none of those is
// compiled with a folder in front of its include path, in which that header brings less. If that
// fails, it is compiled again as written.

#include "porting/sources.hpp"

namespace cudamedic::build {

// Chooses the files, and writes the list and the headers into the launchers' folder.
Result<void> plan_light_headers(const porting::Sources& sources, const std::string& copy,
                                const std::string& folder);

// The folder to put first for this file; empty when it is to be compiled as written.
std::string light_headers_for(const std::string& file, const std::string& folder);

// Takes the files that a build's `output` shows to have failed off the list, and returns them.
Result<Strings> give_full_headers(std::string_view output, const std::string& folder);

}  // namespace cudamedic::build
