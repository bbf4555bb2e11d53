#pragma once

// The dependency files that are TOML. Each reader throws DataError.

#include <map>

#include "formats/pins.hpp"
#include "formats/wheel_links.hpp"

namespace cudamedic::project {

struct Pyproject {
  std::string name, version;
  formats::PinFile file;  // The requirements, with Python's.
  std::map<std::string, formats::FileRequirements> extras;
  formats::FileRequirements development;  // The groups that a bare `uv sync` installs.
  Strings entry_points;                   // As "module:function".
  Strings build_requirements;
  Strings workspace_members;  // Patterns of folders.
  bool has_build_system = false;
  bool is_package = false;  // As opposed to only a list of requirements.
  bool uses_uv = false;
  bool uses_pixi = false;
};

// The standard tables, uv's, Poetry's and pixi's. `platform` is conda's, such as linux-64.
Pyproject read_pyproject(std::string_view text, const std::string& platform);
formats::PinFile read_pixi_manifest(std::string_view text, const std::string& platform);
formats::PinFile read_pipfile(std::string_view text);
// uv.lock, poetry.lock, pdm.lock or pylock.toml.
formats::PinFile read_toml_lock(std::string_view text);

struct LockedFiles {
  std::string version;
  std::vector<formats::PackageLink> files;  // Wheels first.
  std::vector<std::int64_t> sizes;
};

// The files of each package in a pylock.toml.
std::map<std::string, LockedFiles> read_locked_files(std::string_view text);

// Whether an extra or an environment is named for NVIDIA's GPUs, as "gpu" and "cu121" are.
bool is_named_for_gpu(std::string_view name);

}  // namespace cudamedic::project
