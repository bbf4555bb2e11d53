#pragma once

// What a project's Python code imports, found by following its imports from its scripts.

#include <set>

#include "project/source_package.hpp"

namespace cudamedic::project {

// An import of something that is not the project's own source.
struct OutsideImport {
  std::string module;
  Strings names;
  std::string file;    // That has the statement.
  std::string script;  // The first that leads to it.
  // Whether that is a main script or a package of the project, which has to work for it to be
  // ready.
  bool is_needed = true;
  bool is_own = false;  // It names a module of the project that has no file.

  [[nodiscard]] std::string statement() const;
};

struct ProjectCode {
  Strings files;     // Of list_code().
  Strings packages;  // Top-level.
  // The main ones: at the top, named in the README, or installed as commands. If the README names
  // none, also those in scripts/, tools/ and bin/.
  Strings scripts;
  std::vector<OutsideImport> imports;  // Those that always run.
  // The statements by which the main scripts import the project's own modules, where those only
  // define things.
  std::vector<OutsideImport> own_imports;
  bool compiles_at_run_time = false;  // It has torch compile its CUDA files as it runs.
  std::set<std::string>
      imported_words;  // Each part of each name that any file imports, in any way.
};

// `readme` is the README's text.
ProjectCode read_code(os::Reader& reader, const SourcePackage& project, std::string_view readme,
                      const Catalog& catalog);

// The packages that have this module, by data/packages.toml; empty when it is not there.
Strings known_providers(std::string_view module, const Catalog& catalog);

}  // namespace cudamedic::project
