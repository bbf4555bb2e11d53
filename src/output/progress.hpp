#pragma once

#include <set>

#include "model/recipe.hpp"
#include "model/store.hpp"

namespace cudamedic::output {

inline constexpr const char* kEraseLine = "\r\x1b[K";

// On a terminal, a bar for each archive that is under way. Elsewhere, a line for each that ends.
class ProgressDisplay {
 public:
  explicit ProgressDisplay(bool is_terminal) : is_terminal_(is_terminal) {}

  // What to write in order to show this state.
  std::string frame(const std::vector<ArtifactProgress>& artifacts);

 private:
  bool is_terminal_;
  std::size_t drawn_ = 0;
  std::set<std::string> finished_;
};

// On a terminal, one line that is redrawn. Elsewhere, a line for each file that is done.
class BuildDisplay {
 public:
  explicit BuildDisplay(bool is_terminal) : is_terminal_(is_terminal) {}

  std::string frame(const BuildProgress& progress);

 private:
  bool is_terminal_;
  std::string last_;
};

}  // namespace cudamedic::output
