#pragma once

// The shapes of the files in data/ that planning and installing read.

#include <map>
#include <string>
#include <vector>

#include "catalog/tables.hpp"
#include "model/recipe.hpp"

namespace cudamedic::inline catalog {

struct SourceTable {
  struct Toolkit {
    Strings wanted, never, runtime;
    std::map<std::string, Strings> extras;
    Strings conda, conda_runtime, wheel_extras, wheel_runtime;
    std::map<std::string, std::string> separate_cublas;
  };
  struct Repository {
    std::string path, architecture, cuda;
    Version glibc;
  };
  struct Key {
    std::string file, fingerprint;
  };
  struct Direct {
    std::string name;
    Version version, cuda;
    std::string platform, path, sha256;
  };

  std::string base;

  Version oldest_conda_gcc;

  Toolkit toolkit;
  std::vector<Repository> repositories;
  std::vector<Key> keys;
};

struct SystemTable {
  struct Distribution {
    std::string matches, repository, cuda, signing_key;
    std::vector<int> branches;
    bool has_modules = false;
    Strings headers, prepare;
    Version kernel;
    std::map<std::string, std::string> libraries;
    std::map<std::string, std::string> own_drivers;  // A branch to its package.
  };
  std::vector<Distribution> distributions;

  int open_since = 0;
  int pinning_since = 0;
};

}  // namespace cudamedic::inline catalog
