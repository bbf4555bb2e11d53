#include "os/file_attributes.hpp"

#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <optional>

#include "util/text.hpp"

namespace cudamedic::os {
namespace {

using FileAttributes = std::map<std::string, std::string>;

// Leaves out the ones that the kernel derives from the file's content.
std::optional<FileAttributes> read_attributes(int file) {
  std::string names(XATTR_LIST_MAX, '\0');
  const auto listed = flistxattr(file, names.data(), names.size());
  if (listed < 0) return errno == ENOTSUP ? std::optional(FileAttributes()) : std::nullopt;
  names.resize(static_cast<std::size_t>(listed));
  FileAttributes attributes;
  for (const auto& name : to_strings(words(names, {"\0", 1}))) {
    if (name == "security.ima" || name == "security.evm") continue;
    std::string value(XATTR_SIZE_MAX, '\0');
    const auto size = fgetxattr(file, name.c_str(), value.data(), value.size());
    if (size < 0 && errno != ENODATA) return std::nullopt;
    if (size >= 0) attributes[name] = value.substr(0, static_cast<std::size_t>(size));
  }
  return attributes;
}

// Sets exactly these, which also removes any that the file inherited from its folder.
bool write_attributes(int file, const FileAttributes& attributes) {
  const auto present = read_attributes(file);
  if (!present) return false;
  // A security module labels every new file, and lets no label be removed.
  const auto drop = [&](const auto& entry) {
    return attributes.contains(entry.first) || entry.first.starts_with("security.") ||
           fremovexattr(file, entry.first.c_str()) == 0;
  };
  const auto give = [&](const auto& entry) {
    const auto& [name, value] = entry;
    return (present->contains(name) && present->at(name) == value) ||
           fsetxattr(file, name.c_str(), value.data(), value.size(), 0) == 0;
  };
  return std::ranges::all_of(*present, drop) && std::ranges::all_of(attributes, give);
}

}  // namespace

bool inherit_permissions(int file, int replaced, unsigned mode) {
  // The attributes are set before the mode, whose group bits are an ACL's mask, and again after
  // it, because on NFS a new mode rewrites the ACL.
  const auto attributes = read_attributes(replaced);
  return attributes && write_attributes(file, *attributes) && fchmod(file, mode) == 0 &&
         write_attributes(file, *attributes);
}

}  // namespace cudamedic::os
