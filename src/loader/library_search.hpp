#pragma once

#include "loader/system_loader.hpp"
#include "model/load_trace.hpp"

namespace cudamedic::loader {

// One of the lists that the loader walks: an RPATH, LD_LIBRARY_PATH, the cache, and so on.
struct SearchList {
  std::string_view via;
  const Strings* folders = nullptr;  // Null for the cache.
};

struct SearchRequest {
  std::vector<SearchList> lists;
  bool skips_default_folders = false;
  bool lists_other_copies = false;  // Continue after the first match, to list shadowed copies.
};

struct SearchResult {
  const ObjectFile* object = nullptr;
  std::string path_as_built;  // $ORIGIN comes from this, with its links and `..` untouched.
  LoadedLibrary library;
};

// Looks for `name` as the loader does. A name with a slash is a path, and is not searched for.
SearchResult search_library(SystemLoader& system, const std::string& name,
                            const SearchRequest& request);

}  // namespace cudamedic::loader
