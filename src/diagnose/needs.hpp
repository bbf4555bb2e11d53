#pragma once

// The needs that rules state.

#include <string>

#include "model/machine.hpp"
#include "model/remedy.hpp"

namespace cudamedic::diagnose {

inline Need working_driver(const Version& of_branch = {}) {
  return {.kind = Need::Kind::driver, .version = of_branch};
}
inline Need suitable_toolkit(const Version& release = {}) {
  return {.kind = Need::Kind::toolkit, .version = release};
}
inline Need suitable_compiler() { return {.kind = Need::Kind::compiler}; }
inline Need cuda_build_of(const std::string& framework) {
  return {.kind = Need::Kind::framework, .name = framework};
}

// A null `user` means the system. An unknown `cuda` defaults to the user's, then to the goal's.
inline Need library_for(const Package* user, const std::string& name, const Version& version,
                        const Version& cuda = {}) {
  if (user == nullptr) return {Need::Kind::library, name, version, cuda};
  return {Need::Kind::library, name, version, cuda.or_else(user->cuda), {user->name}};
}

}  // namespace cudamedic::diagnose
