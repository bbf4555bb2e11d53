#pragma once

// The shapes of the files in data/ that planning and installing read.

#include <map>
#include <string>
#include <vector>

#include "catalog/tables.hpp"
#include "model/recipe.hpp"

namespace cudamedic {

// One build of a component, in each of the versions that share its needs.
struct Release {
  std::vector<Version> versions;
  std::map<std::string, std::string> needs;
  std::map<std::string, Version> prefers;
  SmRange targets;
  bool has_ptx = false;
  Version driver, glibc;
  bool has_arm_build = true;
  bool brings_cudnn = false;
  bool is_default = false;
  bool needs_torch_index = false;
  std::string pip, numpy;
  Strings without;

  // Unknown when it has no preference.
  [[nodiscard]] Version preferred(const std::string& name) const {
    return prefers.contains(name) ? prefers.at(name) : Version();
  }
};

struct SourceTable {
  struct Component {
    std::string name, title, licence;
    bool is_framework = false;
    Strings aliases;
    std::string follows;
    std::string conda, conda_build;
    Version conda_since;
    std::string manifests;
    Strings debs, development_debs, conda_packages;
    std::string wheel, wheel_index;
    std::string page, login_file;
  };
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
  std::vector<Version> pythons;
  Version oldest_conda_gcc;
  std::vector<Component> components;
  Toolkit toolkit;
  std::vector<Repository> repositories;
  std::vector<Key> keys;

  // By its name or an alias; null when there is none.
  [[nodiscard]] const Component* component(std::string_view name) const;
};

struct SystemTable {
  struct Distribution {
    std::string matches, repository, cuda, signing_key;
    std::vector<int> branches;
    bool has_modules = false;
    Strings headers, prepare;
    Version kernel;
    std::map<std::string, std::string> libraries;
  };
  struct Packages {
    std::string name, versions;
    Strings runtime, development, pinned;
  };

  std::vector<Distribution> distributions;
  std::vector<Packages> packages;
  int open_since = 0;
  int pinning_since = 0;
};

}  // namespace cudamedic
