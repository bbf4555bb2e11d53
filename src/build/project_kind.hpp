#pragma once

#include <cstdint>

#include "util/text.hpp"

namespace cudamedic::build {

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
