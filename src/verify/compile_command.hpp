#pragma once

#include <map>

#include "verify/suites.hpp"

namespace cudamedic::verify {

struct CompileCommand {
  Strings arguments;
  std::string product;
  // nvcc hands paths to a shell, so it gets links with plain names. Each stands for its target.
  std::map<std::string, std::string> links;
};

// Builds the suite's program in `folder`, for these GPUs or else for nvcc's default.
CompileCommand compile_command(const diagnose::Case& c, const Suite& suite,
                               const std::vector<int>& sms, const std::string& folder);

}  // namespace cudamedic::verify
