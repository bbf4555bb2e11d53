#pragma once

#include <map>
#include <unordered_map>

#include "os/file_tree.hpp"

namespace cudamedic::os {

// Reads a FileTree as a process inside it would, following links itself.
//
// The calls that return a Result say what went wrong. The others return an empty value, and record
// every error except absence in `problems`, once for each file or folder at fault.
class Reader {
 public:
  struct Found {
    std::string path;  // With no links left in it.
    FileStatus status;
  };
  static constexpr std::size_t kLongestText = 32U << 20U;

  Reader(std::shared_ptr<const FileTree> tree, std::string working_folder);

  // A reader of the same files that has read nothing yet, for another thread.
  [[nodiscard]] Reader fresh_copy() const { return {tree_, working_folder_}; }

  [[nodiscard]] const FileTree& tree() const { return *tree_; }
  [[nodiscard]] bool is_live() const { return tree_->is_live(); }
  [[nodiscard]] std::string absolute(std::string_view path) const;

  Result<Found> resolve(std::string_view path);
  // Of an absolute path. It remembers only the folder: for one look at each of thousands of files.
  Result<FileStatus> status(const std::string& path);
  // Only regular files open, so reading never blocks on a FIFO or touches a device.
  Result<std::unique_ptr<File>> open(std::string_view path);
  // A whole file, unchanged: for one that is edited and written back. Refuses a longer file.
  Result<std::string> bytes(std::string_view path, std::size_t limit = kLongestText);
  // This and the other calls for text give UTF-8 without a byte-order mark, however it was saved.
  Result<std::string> try_text(std::string_view path, std::size_t limit = kLongestText);
  // Refuses a longer file, where `try_text` gives its start.
  Result<std::string> whole_text(std::string_view path, std::size_t limit = kLongestText);

  std::optional<Found> find(std::string_view path);
  bool exists(std::string_view path);
  bool is_file(std::string_view path);
  bool is_folder(std::string_view path);
  bool is_program(std::string_view path);
  // Empty when there is nothing there.
  std::string real_path(std::string_view path);
  // The same for a path that may not exist yet: the links of the part that does are followed.
  std::string future_real_path(const std::string& path);
  // What `path` itself points at; empty when it is not a link.
  std::string link_target(std::string_view path);
  // `path` without `.` and `..`, where that still names the same file.
  std::string tidy(std::string_view path);
  // Up to `limit` bytes from the start.
  std::string text(std::string_view path, std::size_t limit = kLongestText);
  // The same, but records no problem: for files that only some users may read.
  std::string optional_text(std::string_view path, std::size_t limit = kLongestText);
  // The names in a folder, sorted.
  const Strings& list(std::string_view folder);
  // The paths below `folder` that match a relative `pattern`, one wildcard level at a time.
  Strings glob(std::string_view folder, std::string_view pattern);

  // The same for each pattern in each folder, folder by folder.
  Strings glob_all(const Strings& folders, const Strings& patterns);

  void note_problem(const Error& error);
  // The reason for each path that could not be read.
  [[nodiscard]] const std::map<std::string, std::string>& problems() const { return problems_; }

 private:
  Result<Found> walk(const std::string& path, Strings& open_links);
  Result<Found> enter(const Found& folder, std::string_view name, Strings& open_links);

  std::shared_ptr<const FileTree> tree_;
  std::string working_folder_;
  std::unordered_map<std::string, Result<Found>> resolved_;
  std::unordered_map<std::string, Strings> listings_;
  std::map<std::string, std::string> problems_;
};

// The `length` bytes from the first `marker` within the range; empty when it is not there.
std::string find_in_file(const File& file, std::uint64_t offset, std::uint64_t size,
                         std::string_view marker, std::size_t length);

// This machine's files.
inline Reader live_reader(const std::string& working_folder = "/") {
  return {live_tree(), working_folder};
}

}  // namespace cudamedic::os
