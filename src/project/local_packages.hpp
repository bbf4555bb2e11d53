#pragma once

// The packages and extensions that lie in a project's own folders.

#include "project/dependencies.hpp"

namespace cudamedic::project {

// Adds the requirements of those extras of the package. One that it lacks is listed as left out.
void take_extras(Dependencies& found, const SourcePackage& package, Strings extras);

// Replaces each requirement that is a folder with that package's own requirements. A folder that
// holds no package stays a requirement.
Result<void> follow_paths(Dependencies& found, FileReader& files, const DependencyOptions& options,
                          const Catalog& catalog);

// Adds the packages that no file names and that the code imports, and lists the empty submodules.
void find_packages(Dependencies& found, FileReader& files, const DependencyOptions& options,
                   const Catalog& catalog);

// Whether --without names this package, or its folder.
bool is_unwanted(const std::string& name, const std::string& place, const Dependencies& found,
                 const DependencyOptions& options);

}  // namespace cudamedic::project
