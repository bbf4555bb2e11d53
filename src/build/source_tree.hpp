#pragma once

// A source folder, and its private copy.

#include "util/result.hpp"
#include "util/text.hpp"

namespace cudamedic::build {

struct SourceListing {
  Strings files;  // Relative paths, less what earlier builds have left.
  std::uint64_t fingerprint = 0;
  bool has_cuda_sources = false;
};

// The top of the git repository, if the folder's build files reach above it; else the folder.
std::string source_top(const std::string& folder);
// `within` is the package's place below the folder. `own` is our cache, which may lie inside it.
Result<SourceListing> list_source(const std::string& folder, const std::string& within,
                                  const std::string& own);
Result<void> copy_source(const std::string& folder, const SourceListing& listing,
                         const std::string& copy);

// The folders that .gitmodules names and that hold nothing.
Strings empty_submodules(const std::string& folder);

}  // namespace cudamedic::build
