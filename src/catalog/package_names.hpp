#pragma once

// data/packages.toml, which describes the fields.

#include <map>

#include "util/text.hpp"

namespace cudamedic::inline catalog {

struct PackageNames {
  struct Download {
    std::string file, sha256;
  };

  std::map<std::string, Strings> by_module, shared_folders;
  std::map<std::string, std::string> by_conda_name;
  std::map<std::string, std::string> conda_companions, conda_headers, stub_backends;
  Strings conda_plumbing, conda_programs;
  Strings opt_in_variables, for_other_systems;
  std::string conda_forge;
  std::map<std::string, Download> micromamba;

  // PyPI's name for a conda package.
  [[nodiscard]] std::string pypi_name(const std::string& conda_name) const;
  // The reverse.
  [[nodiscard]] std::string conda_name(const std::string& pypi_name) const;
};

}  // namespace cudamedic::inline catalog
