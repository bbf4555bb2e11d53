#pragma once

// Packages that come as source: fetching them, and reading them without running them.

#include "setup/package_index.hpp"

namespace cudamedic::setup {

struct ReadSource {
  PlannedSource planned;
  FileRequirements requirements;
  bool compiles = false;
};

ReadSource describe_source(const project::SourcePackage& package, const std::string& location);

// What its build needs in the environment itself.
FileRequirements build_needs(const PlannedSource& source);

// The index's source archive of that version.
Result<ReadSource> read_index_source(const std::string& name, const std::string& version,
                                     PackageIndex& index, const Context& context);
// A requirement that names a repository or an archive. Refused when that would take a host outside
// --source.
Result<ReadSource> read_direct_source(const FileRequirement& pin, const Context& context);
// The repository of a package that has a recipe, at the version that is asked for. Absent when it
// has no such recipe.
Result<ReadSource> read_recipe_source(const FileRequirement& pin, const Context& context);

// Whether reaching this address takes no host outside --source.
bool is_within_sources(const std::string& address, const Context& context);

}  // namespace cudamedic::setup
