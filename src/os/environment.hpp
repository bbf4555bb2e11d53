#pragma once

#include <map>

#include "util/text.hpp"

namespace cudamedic::os {

// The variables and privileges of a process.
struct Environment {
  std::map<std::string, std::string> variables;
  bool is_superuser = false;
  bool is_from_shell = true;  // Whether shell start-up files have run.
  std::map<std::string, std::pair<std::string, int>> origins;  // The file and line, where known.

  [[nodiscard]] bool has(const std::string& name) const { return variables.contains(name); }
  // Empty when it is not set.
  [[nodiscard]] std::string get(const std::string& name) const;
  // No value unsets it.
  void assign(const std::string& name, const std::optional<std::string>& value);
  // From "NAME=value".
  void assign(std::string_view entry);
  // The non-empty entries of a variable such as PATH.
  [[nodiscard]] Strings entries(const std::string& name) const;
};

Environment current_environment();
std::string current_folder();
// A path that the user gave, from the root and in its normal form.
std::string absolute_path(std::string_view path);

// cudamedic's own folders: in $CUDAMEDIC_HOME, else in the XDG folder.
std::string journal_home(const Environment& environment);
std::string links_home(const Environment& environment);
std::string store_home(const Environment& environment);
std::string cache_home(const Environment& environment);

}  // namespace cudamedic::os
