#pragma once

// What every stage of `setup` works with.

#include "build/fetch.hpp"
#include "model/setup.hpp"
#include "project/dependencies.hpp"

namespace cudamedic::setup {

using formats::FileRequirement;
using formats::FileRequirements;

// What --source names. With none, every source may be asked, and also the hosts that the project
// names.
struct Sources {
  Strings names;

  [[nodiscard]] bool is_confined() const { return !names.empty(); }
  [[nodiscard]] bool allows(std::string_view source) const {
    return names.empty() || has(names, source);
  }
};

struct Context {
  const Catalog& catalog;
  const Machine& machine;  // Its Python is that of the environment, if there is one to keep.
  os::Environment environment;
  Sources sources;
  build::Downloads downloads;   // Without a `pip`.
  std::string scratch;          // A folder that lasts as long as this run.
  std::string uv, conda;        // Empty when it is not at hand.
  Strings indexes, find_links;  // The project's own, where they may be asked.

  std::function<Result<void>()> get_conda;  // Sets `conda`, if the user agrees.

  [[nodiscard]] bool is_offline() const { return downloads.is_offline; }
};

// Dates are written as 2024-01-31, and so compare as text.
std::string date_of(std::int64_t seconds);
std::string days_after(const std::string& date, int days);

}  // namespace cudamedic::setup
