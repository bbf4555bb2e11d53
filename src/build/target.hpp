#pragma once

#include "catalog/catalog.hpp"
#include "util/result.hpp"

namespace cudamedic::build {

// What `cudamedic build` was given.
struct BuildTarget {
  enum class Kind : std::uint8_t { index, archive, git, folder };

  Kind kind = Kind::index;
  std::string name;
  std::string versions;  // PEP 440 clauses.
  std::string location;  // A path or a git address.
  std::string commit;
  const Recipe* recipe = nullptr;
};

Result<BuildTarget> read_build_target(const std::string& text, const Catalog& catalog);

// The recipe whose marker the folder has, or null.
const Recipe* recipe_of_folder(const std::string& folder, const Catalog& catalog);

}  // namespace cudamedic::build
