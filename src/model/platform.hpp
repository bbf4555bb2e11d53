#pragma once

#include "util/text.hpp"
#include "version/version.hpp"

namespace cudamedic::inline model {

// An amount, with the tightest of the things that bound it. Zero is unknown.
struct Limit {
  std::int64_t value = 0;
  std::string source;
};

struct Jetson {
  std::string model;
  Version l4t;
  std::string jetpack;
  Version cuda;  // The toolkit that this JetPack ships.
  int sm = 0;
};

struct Platform {
  std::string distribution;  // os-release's ID
  std::string family;        // debian, rhel, suse, arch, or empty
  std::string release;
  std::string name;
  std::string kernel;
  std::string architecture;
  Version glibc;
  bool has_c_library = false;  // False for a tree that is only part of a system.
  std::string container;       // docker, podman, apptainer, kubernetes, ... or empty
  bool is_wsl = false;
  bool is_virtual = false;
  std::optional<Jetson> jetson;
  std::optional<bool> secure_boot;
  Limit memory;
  Limit cpus;
  std::int64_t address_space = 0;  // ulimit -v, in bytes
  std::int64_t shared_memory = 0;  // The size of /dev/shm
  bool is_superuser = false;
  std::string home;
};

}  // namespace cudamedic::inline model
