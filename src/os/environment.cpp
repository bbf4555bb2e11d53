#include "os/environment.hpp"

#include <unistd.h>

#include <array>
#include <climits>

#include "util/path.hpp"

namespace cudamedic::os {

std::string Environment::get(const std::string& name) const {
  const auto found = variables.find(name);
  return found == variables.end() ? "" : found->second;
}

void Environment::assign(const std::string& name, const std::optional<std::string>& value) {
  variables.erase(name);
  if (value) variables.emplace(name, *value);
}

void Environment::assign(std::string_view entry) {
  assign(std::string(before(entry, "=")), std::string(after(entry, "=")));
}

Strings Environment::entries(const std::string& name) const {
  return to_strings(words(get(name), ":"));
}

Environment current_environment() {
  Environment environment{.is_superuser = geteuid() == 0};
  for (char* const* entry = environ; *entry != nullptr; ++entry)
    environment.variables.emplace(before(*entry, "="), after(*entry, "="));
  return environment;
}

std::string current_folder() {
  std::array<char, PATH_MAX> folder{};
  return getcwd(folder.data(), folder.size()) == nullptr ? "/" : folder.data();
}

std::string absolute_path(std::string_view path) {
  return normal_path(join_path(current_folder(), path));
}

}  // namespace cudamedic::os
