#pragma once

// The programs that `setup` hands its work to, and the Pythons that the machine has.

#include "setup/package_index.hpp"

namespace cudamedic::setup {

// Each is the user's own, else the one in the folder `tools`; empty when there is none. A uv that
// is too old counts as none.
std::string find_uv(const std::string& tools, const os::Environment& environment);
std::string find_conda(const std::string& tools, const os::Environment& environment);

// These put the program into that folder, from the first source that has it, and return its path.
// Its download stays in the cache, for --offline.
Result<std::string> fetch_uv(const std::string& tools, const Context& context);
Result<std::string> fetch_micromamba(const std::string& tools, const Context& context);

struct Interpreter {
  std::string path;
  Version version;  // Major and minor.
  bool has_headers = false;
  bool has_tkinter = false;
};

// By their files' names: on PATH, pyenv's and uv's. Those of other environments are left out.
std::vector<Interpreter> find_interpreters(const os::Environment& environment);

}  // namespace cudamedic::setup
