#pragma once

// File operations in cudamedic's own folders, which need no journal.

#include <functional>
#include <map>

#include "os/descriptor.hpp"

namespace cudamedic::os {

// Creates missing parents too.
Result<void> make_folders(const std::string& folder, unsigned mode = 0755);
// Replaces any existing file of that name.
Result<Descriptor> create_file(const std::string& path, unsigned mode);
// Replaces the file atomically, and keeps its permissions.
Result<void> save_file(const std::string& path, std::string_view bytes);
// Writes as a shell's > does, so also through a link, or to a pipe or a device.
Result<void> write_named_file(const std::string& path, std::string_view bytes);
// Creates missing parents, and overwrites an existing file.
Result<void> copy_file_to(const std::string& path, const std::string& new_path);
Result<void> make_link(const std::string& path, const std::string& target);
Result<void> make_hard_link(const std::string& path, const std::string& existing);
Result<void> rename_path(const std::string& path, const std::string& new_path);
// Gives each the other's name, atomically. Not every file system can.
Result<void> exchange_paths(const std::string& path, const std::string& other);
// A copy of a folder whose files are hard links, where the file system has them.
Result<void> link_tree(const std::string& folder, const std::string& copy);
// Makes `folder` hold exactly these links, by relative path. They appear all at once.
Result<void> publish_links(const std::string& folder,
                           const std::map<std::string, std::string>& links);
// Follows no link. A missing path is a success.
Result<void> remove_tree(const std::string& path);
// Flushes everything that was written below `folder` to the disk.
Result<void> sync_folder(const std::string& folder);

// True for a broken link too.
bool path_exists(const std::string& path);
// Whether it leads to a folder that this user may enter.
bool folder_exists(const std::string& path);
// Zero unless it is a regular file.
std::int64_t file_size(const std::string& path);
// The names in a folder, sorted.
Strings names_in(const std::string& folder);
// The regular files below a folder.
Strings files_below(const std::string& folder);
std::int64_t tree_size(const std::string& folder);

// Whether we can write a program into `folder`, and run it.
bool can_run_programs_in(const std::string& folder);

struct Disk {
  std::uint64_t device = 0;
  std::int64_t free = 0;
};

// The disk that `path` is on, or will be.
Result<Disk> disk_of(std::string path);

class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::string& parent);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder(TemporaryFolder&&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(TemporaryFolder&&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const Result<std::string>& path() const { return path_; }

 private:
  Result<std::string> path_;
};

}  // namespace cudamedic::os
