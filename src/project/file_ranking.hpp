#pragma once

// Which of a project's dependency files count in full, and which only fill their gaps.

#include "project/source_package.hpp"

namespace cudamedic::project {

struct RankedFiles {
  Strings main, locks, others;  // Absolute paths, best first. The package's own files are apart.
  Strings readmes;
  Strings unread;  // All that look like lists, whatever they are for.
  // Set when the README or a lock says that the package's own files come before `main`.
  bool package_leads = false;
  Strings extras;  // Of the package, as the README's first command asks for them.
};

RankedFiles rank_files(FileReader& files, const SourcePackage& root);

// Whether the top of the folder has a list of requirements, a lock or a package's own file.
bool has_dependency_files(os::Reader& reader, const std::string& folder);

}  // namespace cudamedic::project
