#pragma once

#include <memory>
#include <span>

#include "util/result.hpp"
#include "util/text.hpp"

namespace cudamedic::os {

// An open regular file.
class File {
 public:
  File() = default;
  File(const File&) = delete;
  File(File&&) = delete;
  File& operator=(const File&) = delete;
  File& operator=(File&&) = delete;
  virtual ~File() = default;

  // Copies bytes and returns how many there were. Use it for scattered or long reads: every page
  // touched through `bytes` stays in this process's memory.
  [[nodiscard]] virtual std::size_t read(std::uint64_t offset, std::span<char> buffer) const = 0;
  // The whole file, mapped on first use and valid for this object's life.
  [[nodiscard]] virtual std::string_view bytes() const = 0;
  // Closes the descriptor once only `bytes` is needed, because a survey maps hundreds of files.
  virtual void keep_only_bytes() = 0;
  // Gives back the memory that `bytes` has used. They stay valid, and are read again if touched.
  virtual void drop_pages() {}
};

struct FileStatus {
  enum class Kind : std::uint8_t { file, folder, link, special };

  Kind kind = Kind::special;
  unsigned mode = 0;
  unsigned group = 0;
  std::uint64_t size = 0;
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  std::uint64_t names = 0;   // The number of hard links.
  std::int64_t written = 0;  // Seconds since 1970.
  unsigned user = 0;
};

enum class Access : std::uint8_t { read, read_and_write };

// A machine's files, read-only. Paths are absolute, and no folder in them is a link: `Reader`
// follows links itself, so that none leads out of the tree. Several threads may use one tree.
class FileTree {
 public:
  FileTree() = default;
  FileTree(const FileTree&) = delete;
  FileTree(FileTree&&) = delete;
  FileTree& operator=(const FileTree&) = delete;
  FileTree& operator=(FileTree&&) = delete;
  virtual ~FileTree() = default;

  // Whether this is the running machine, whose programs and driver may be queried.
  [[nodiscard]] virtual bool is_live() const = 0;
  [[nodiscard]] virtual Result<FileStatus> status(const std::string& path) const = 0;
  [[nodiscard]] virtual Result<std::string> link_target(const std::string& path) const = 0;
  [[nodiscard]] virtual Result<Strings> list(const std::string& path) const = 0;
  [[nodiscard]] virtual Result<std::unique_ptr<File>> open(const std::string& path) const = 0;
  [[nodiscard]] virtual bool permits(const std::string& path, Access access) const = 0;
  // Where a library that only takes a file name can find `path`.
  [[nodiscard]] virtual std::string outside_path(const std::string& path) const = 0;
};

std::unique_ptr<FileTree> live_tree();

// How another process or user sees the same files.
struct ProcessView {
  int process = 0;               // The process that /proc/self refers to.
  bool has_own_root = false;     // It is in a container, or has mounts of its own.
  std::optional<unsigned> user;  // Access is checked for this user, by file modes.
  std::vector<unsigned> groups;
};

// The folder `root` seen as `/`.
Result<std::unique_ptr<FileTree>> rooted_tree(const std::string& root);
// The files below `root`, which is a tree's outside_path(""), as `view` sees them.
std::unique_ptr<FileTree> viewed_tree(const std::string& root, const ProcessView& view);

}  // namespace cudamedic::os
