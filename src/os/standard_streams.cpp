#include "os/standard_streams.hpp"

#include <unistd.h>

#include <array>
#include <cstdio>

#include "util/text.hpp"

namespace cudamedic::os {

bool input_is_terminal() { return isatty(STDIN_FILENO) == 1; }

bool output_is_terminal() { return isatty(STDOUT_FILENO) == 1; }

bool errors_go_to_terminal() { return isatty(STDERR_FILENO) == 1; }

bool user_agrees(const std::string& question) {
  std::fputs((question + " [y/N] ").c_str(), stderr);
  std::array<char, 64> answer{};
  if (std::fgets(answer.data(), answer.size(), stdin) == nullptr) return false;
  const auto word = lower_case(trim(answer.data()));
  return word == "y" || word == "yes";
}

}  // namespace cudamedic::os
