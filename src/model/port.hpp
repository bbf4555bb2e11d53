#pragma once

#include <map>

#include "util/text.hpp"

namespace cudamedic::inline model {

// One way to bring old source up to date. docs/extending.md describes the fields.
struct Port {
  struct Edit {
    std::string pattern, replacement;
  };

  std::string name, why;
  Strings file_kinds;
  Strings has, lacks;
  std::string uses, unless, error;
  bool is_at_error = false;
  std::vector<Edit> edits;
  Strings includes;
  std::string definitions;
  std::map<std::string, std::string> variables;
  bool recompiles = false;
  Strings tools;
  bool is_optional = false;
};

// A port that a source has turned out to need.
struct AppliedPort {
  std::string name, why;
  Strings files;  // Relative to the source's top.
  bool is_optional = false;
  bool is_certain = false;  // Without it, a file that the build compiles will not compile.
};

// "a.cu, b.cu and 3 more"
std::string files_text(const AppliedPort& port);

}  // namespace cudamedic::inline model
