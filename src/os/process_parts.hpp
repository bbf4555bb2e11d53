#pragma once

// What the several ways of starting a program have in common.

#include <sys/wait.h>

#include <vector>

#include "util/text.hpp"

namespace cudamedic {

// What exec takes: pointers into `texts`, and a null after them.
inline std::vector<char*> exec_list(Strings& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (auto& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

// What waitpid gave, as a shell gives it.
inline int shell_status(int status) {
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace cudamedic
