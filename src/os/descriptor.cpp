#include "os/descriptor.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>
#include <map>

namespace cudamedic::os {
namespace {

using FileAttributes = std::map<std::string, std::string>;

// The extended attributes, except those that the kernel derives from the file's content.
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

// Sets exactly `attributes`, which also removes any that the file inherited from its folder.
bool write_attributes(int file, const FileAttributes& attributes) {
  const auto present = read_attributes(file);
  if (!present) return false;
  // A security module labels every new file, and does not allow a label to be removed.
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

Result<Ends> open_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return last_error("a pipe");
  return Ends{Descriptor(ends[0]), Descriptor(ends[1])};
}

std::string_view read_some(int descriptor, std::span<char> buffer) {
  const auto count = read(descriptor, buffer.data(), buffer.size());
  return {buffer.data(), count < 0 ? 0 : static_cast<std::size_t>(count)};
}

std::shared_ptr<const char> map_file(int descriptor, std::size_t size) {
  void* mapping = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (mapping == MAP_FAILED) return nullptr;
  return {static_cast<const char*>(mapping), [=](const char*) { munmap(mapping, size); }};
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR && errno != EAGAIN) return false;
    pollfd output{.fd = descriptor, .events = POLLOUT, .revents = 0};
    if (count < 0) poll(&output, 1, -1);
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

bool inherit_permissions(int file, int replaced, unsigned mode) {
  // The attributes are set before the mode, whose group bits are an ACL's mask, and again after
  // it, because on NFS a new mode rewrites the ACL.
  const auto attributes = read_attributes(replaced);
  return attributes && write_attributes(file, *attributes) && fchmod(file, mode) == 0 &&
         write_attributes(file, *attributes);
}

}  // namespace cudamedic::os
