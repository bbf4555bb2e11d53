#pragma once

#include "build/fetch.hpp"
#include "build/product_check.hpp"

namespace cudamedic::build {

// Replacing an installed package with a newly built one.
struct Replacement {
  std::vector<Strings> commands;
  Strings undo_commands;  // Shell lines. They work however far the commands got.
  Strings names;          // The distributions that those lines cover.
  Strings modules;        // What to import from a wheel, in order.
  Strings check_command;  // The command that loads it; empty when there is none.
};

// These keep a copy of what is installed in `keep`, since no index has what was built here.
Result<Replacement> prepare_wheel(const std::string& wheel, const Strings& more,
                                  const Recipe* recipe, const ProductCheck& check,
                                  const Downloads& downloads, const std::string& keep);
// pip notes the wheel in the cache as its origin. This notes the source, for `pip freeze` and
// `doctor`.
void note_origin(const std::string& name, const BuildTarget& target, bool is_in_place,
                 const Pip& pip);

Result<Replacement> prepare_rock(const std::string& rock, const os::Environment& environment,
                                 const std::string& keep);

// cutorch and cunn install their libraries into Torch's own folder as they compile, outside any
// rock. This copies those that are there into `keep`, and returns the line that puts them back.
Result<std::string> keep_torch_libraries(const os::Environment& environment,
                                         const std::string& keep);

}  // namespace cudamedic::build
