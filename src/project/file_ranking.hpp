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

// What the top of a folder says of its dependencies. Nothing below it is searched, since it may be
// a home folder full of projects.
enum class DependencyFiles : std::uint8_t { none, only_hints, some };
DependencyFiles dependency_files_in(os::Reader& reader, const std::string& folder);

}  // namespace cudamedic::project
