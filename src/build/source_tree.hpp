#pragma once

// A source folder: how it is built, and its private copy.

#include "util/result.hpp"
#include "util/text.hpp"

namespace cudamedic::build {

struct SourceListing {
  Strings files;  // Relative paths, less what earlier builds have left.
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

// How a source folder is built, as its files say.
struct ProjectKind {
  enum class Tool : std::uint8_t { setup_script, python_backend, luarocks, cmake, none };

  Tool tool = Tool::none;
  std::string backend;  // PEP 517's, or the rockspec's path.
  Strings backend_path;
  Strings requirements;  // Needed to build it.

  [[nodiscard]] bool is_python() const { return tool <= Tool::python_backend; }
};

// The NAME in NAME-VERSION-REVISION.rockspec, or in the file name of a rock.
std::string rock_name(const std::string& path);

ProjectKind read_project_kind(const std::string& folder);

}  // namespace cudamedic::build
