#pragma once

#include "os/descriptor.hpp"
#include "util/file_node.hpp"

namespace cudamedic::os {

// Changes files below a root. Each change is atomic, and on the disk when the call returns.
//
// Paths are absolute and hold no links. None is followed, so the call fails if someone
// replaces a folder with a link after the path was resolved.
class Writer {
 public:
  enum class Content : std::uint8_t { bytes, size_and_date };

  // Empty for the whole machine.
  explicit Writer(std::string root) : root_(std::move(root)) {}

  [[nodiscard]] const std::string& root() const { return root_; }
  [[nodiscard]] Result<FileNode> inspect(const std::string& path, Content content) const;
  // Whether this user may add and remove names in `folder`.
  [[nodiscard]] bool may_write_in(const std::string& folder) const;

  // Writes `node` to `path`. A file keeps the ACL, the extended attributes and the security
  // label of the one that it replaces. An absent node removes a file, a link or an empty folder.
  [[nodiscard]] Result<void> put(const std::string& path, const FileNode& node) const;
  // Never replaces anything.
  [[nodiscard]] Result<void> move(const std::string& path, const std::string& new_path) const;
  [[nodiscard]] Result<void> set_mode(const std::string& path, unsigned mode) const;
  // Removes what a `put` that was killed has left beside `path`.
  [[nodiscard]] Result<void> remove_leftover(const std::string& path) const;
  // Held until the descriptor closes. Fails when another process has held it for some seconds.
  [[nodiscard]] Result<Descriptor> lock(const std::string& path) const;

 private:
  [[nodiscard]] Result<Descriptor> open_folder(const std::string& folder) const;

  std::string root_;
};

}  // namespace cudamedic::os
