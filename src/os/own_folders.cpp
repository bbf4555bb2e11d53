#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/environment.hpp"
#include "util/path.hpp"

namespace cudamedic::os {
namespace {

// sudo may keep another user's HOME, and under --root it may name a folder of that root.
std::string own_home(const Environment& environment) {
  auto home = environment.get("HOME");
  struct stat status{};
  if (stat(home.c_str(), &status) == 0 && status.st_uid == geteuid()) return home;
  const auto* user = getpwuid(geteuid());
  return user == nullptr ? home : user->pw_dir;
}

std::string own_folder(const Environment& environment, const std::string& variable,
                       const std::string& usual, const std::string& name) {
  if (const auto home = environment.get("CUDAMEDIC_HOME"); !home.empty())
    return absolute_path(join_path(home, name));
  const auto base = environment.get(variable);
  return join_path(base.starts_with('/') ? base : join_path(own_home(environment), usual),
                   "cudamedic/" + name);
}

}  // namespace

std::string journal_home(const Environment& environment) {
  return own_folder(environment, "XDG_STATE_HOME", ".local/state", "journal");
}
std::string links_home(const Environment& environment) {
  return own_folder(environment, "XDG_DATA_HOME", ".local/share", "links");
}

std::string store_home(const Environment& environment) {
  return own_folder(environment, "XDG_DATA_HOME", ".local/share", "store");
}

std::string cache_home(const Environment& environment) {
  return own_folder(environment, "XDG_CACHE_HOME", ".cache", "downloads");
}

}  // namespace cudamedic::os
