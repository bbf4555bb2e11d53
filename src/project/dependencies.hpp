#pragma once

// All that a project's folder asks for, from whichever files say it.

#include "project/code.hpp"

namespace cudamedic::project {

struct DependencyOptions {
  std::string architecture;
  Strings extras;
  Strings without;                    // Names or folders.
  formats::FileRequirements leading;  // These outrank every file.
  bool needs_package = false;  // It is to be installed, so a fault in its own files is an error.
  bool reads_code = true;      // And so finds the packages below the top.
};

// A package in the project's folder, or one that it names by its path.
struct LocalPackage : SourcePackage {
  bool is_in_place = false;
};

struct Dependencies {
  SourcePackage root;
  Strings files;           // Those that were read, from the project's folder.
  Strings main_files;      // Those whose requirements are all taken.
  Strings advisory_files;  // Those that only fill gaps.
  formats::PinFile all;    // conda's packages have PyPI's names here.
  // What the other files name. It is installed only if the code imports it.
  formats::FileRequirements mentioned;
  Version python_hint, cuda_hint;      // From the other files.
  std::vector<LocalPackage> packages;  // In the order of their builds; the root is last.
  Strings unwanted;                    // The names of --without.
  Strings empty_submodules;
  std::string readme;  // With the shell scripts that it names.
  ProjectCode code;
  std::vector<LeftOut> left_out;
  bool is_uv_project = false;
};

// `folder` is absolute. A folder without any such file gives an empty result.
Result<Dependencies> read_dependencies(os::Reader& reader, const std::string& folder,
                                       const DependencyOptions& options, const Catalog& catalog);

// The same for one file, which is then the only main one.
Result<Dependencies> read_dependency_file(os::Reader& reader, const std::string& path,
                                          const DependencyOptions& options, const Catalog& catalog);

}  // namespace cudamedic::project
