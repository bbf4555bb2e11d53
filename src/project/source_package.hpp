#pragma once

// A Python package in source form, as far as its files tell without being run.

#include "catalog/catalog.hpp"
#include "project/dependency_file.hpp"

namespace cudamedic::project {

struct SourcePackage {
  std::string folder;
  std::string name, version;
  formats::PinFile file;  // What it requires.
  std::map<std::string, formats::FileRequirements> extras;
  formats::FileRequirements development;
  Strings build_requirements;
  Strings modules;  // The top-level ones, with those that it compiles.
  Strings entry_modules;
  Strings workspace_members;
  bool is_installable = false;
  bool compiles = false;
  bool compiles_cuda = false;
  bool builds_with_torch = false;
  // Its setup.py imports packages that it does not declare, so it has to see the environment.
  bool needs_environment = false;
  bool uses_uv = false;
  bool uses_pixi = false;
};

// Also for a folder that is no package: `is_installable` then says so.
Result<SourcePackage> read_source_package(FileReader& files, const std::string& folder,
                                          const Catalog& catalog);

// The source files and compiled modules below a folder, by their paths from it. Environments,
// hidden folders and data sets are passed over.
Strings list_code(os::Reader& reader, const std::string& folder);

// Whether a path lies in a folder of tests, examples or documentation.
bool is_aside(std::string_view path);

// The packages that lie directly in the folder or in its src/, less its tests and tools.
Strings top_level_packages(const Strings& code);

}  // namespace cudamedic::project
