#pragma once

#include "util/text.hpp"

namespace cudamedic::inline model {

// Whose view of the machine a survey took.
struct Context {
  std::string kind;  // sudo, process, kernel, unit or image; empty for this shell.
  std::string name;
  std::string basis;  // Where its variables are from.
  std::string file;   // The kernelspec, or the drop-in that `fix` writes.
  std::string user;
  std::string device_bar;  // The line of a unit that keeps it from the GPUs.
  Strings from_files;      // The variables of a unit's environment files, which outrank the rest.
  Strings mapped;          // The stack's libraries in a running process.
  std::string node_architecture;  // Of the --target.

  [[nodiscard]] bool is_shell() const { return kind.empty() || kind == "sudo"; }
};

}  // namespace cudamedic::inline model
