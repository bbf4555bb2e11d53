// The FileTree of a mounted file system.

#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>

#include "os/descriptor.hpp"
#include "os/file_tree.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::os {
namespace {

// No real library or package folder comes near this; a folder of data sets can.
constexpr std::size_t kMostFolderEntries = 200000;

class DiskFile final : public File {
 public:
  explicit DiskFile(Descriptor descriptor) : descriptor_(std::move(descriptor)) {}

  [[nodiscard]] std::size_t read(std::uint64_t offset, std::span<char> buffer) const override {
    const auto count =
        pread(descriptor_.get(), buffer.data(), buffer.size(), static_cast<off_t>(offset));
    return count < 0 ? 0 : static_cast<std::size_t>(count);
  }

  [[nodiscard]] std::string_view bytes() const override {
    struct stat status{};
    if (!mapping_ && fstat(descriptor_.get(), &status) == 0 && status.st_size > 0) {
      size_ = static_cast<std::size_t>(status.st_size);
      mapping_ = map_file(descriptor_.get(), size_);
      // Empty bytes would make a sound library look damaged.
      if (!mapping_ && errno == ENOMEM) throw std::bad_alloc();
    }
    return {mapping_.get(), mapping_ ? size_ : 0};
  }

  void keep_only_bytes() override { descriptor_ = {}; }

  void drop_pages() override {
    // NOLINTNEXTLINE(*-const-cast): the file's contents do not change.
    if (mapping_) madvise(const_cast<char*>(mapping_.get()), size_, MADV_DONTNEED);
  }

 private:
  Descriptor descriptor_;
  mutable std::shared_ptr<const char> mapping_;
  mutable std::size_t size_ = 0;
};

class DiskTree final : public FileTree {
 public:
  DiskTree(std::string root, bool is_live, ProcessView view = {})
      : root_(std::move(root)), is_live_(is_live), view_(std::move(view)) {}

  [[nodiscard]] bool is_live() const override { return is_live_; }

  [[nodiscard]] Result<FileStatus> status(const std::string& path) const override {
    struct stat found{};
    if (view_.user && !mode_allows(parent_path(path), X_OK)) return refusal(path);
    if (lstat(outside_path(path).c_str(), &found) != 0) return last_error(path);
    auto kind = FileStatus::Kind::special;
    if (S_ISREG(found.st_mode)) kind = FileStatus::Kind::file;
    if (S_ISDIR(found.st_mode)) kind = FileStatus::Kind::folder;
    if (S_ISLNK(found.st_mode)) kind = FileStatus::Kind::link;
    return FileStatus{.kind = kind,
                      .mode = found.st_mode & 07777U,
                      .group = found.st_gid,
                      .size = static_cast<std::uint64_t>(found.st_size),
                      .device = found.st_dev,
                      .inode = found.st_ino,
                      .names = found.st_nlink,
                      .written = found.st_mtim.tv_sec,
                      .user = found.st_uid};
  }

  [[nodiscard]] Result<std::string> link_target(const std::string& path) const override {
    std::array<char, PATH_MAX> target{};
    const auto length = readlink(outside_path(path).c_str(), target.data(), target.size());
    if (length < 0) return last_error(path);
    return std::string(target.data(), static_cast<std::size_t>(length));
  }

  [[nodiscard]] Result<Strings> list(const std::string& path) const override {
    if (!mode_allows(path, R_OK)) return refusal(path);
    const auto close_folder = [](DIR* open) { closedir(open); };
    const std::unique_ptr<DIR, decltype(close_folder)> folder(opendir(outside_path(path).c_str()));
    if (!folder) return last_error(path);
    Strings names;
    while (const auto* entry = readdir(folder.get())) {
      const std::string_view name = entry->d_name;
      if (name != "." && name != "..") names.emplace_back(name);
      if (names.size() > kMostFolderEntries)
        return fail({.message = "too many entries", .path = path});
    }
    std::ranges::sort(names);
    return names;
  }

  [[nodiscard]] Result<std::unique_ptr<File>> open(const std::string& path) const override {
    if (!mode_allows(path, R_OK)) return refusal(path);
    // O_NONBLOCK, in case a FIFO took the file's place since its status was read.
    Descriptor descriptor(
        ::open(outside_path(path).c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
    if (!descriptor) return last_error(path);
    return std::make_unique<DiskFile>(std::move(descriptor));
  }

  [[nodiscard]] bool permits(const std::string& path, Access access) const override {
    const int mode = access == Access::read ? R_OK : R_OK | W_OK;
    if (view_.user) return mode_allows(path, mode);
    // A device on a read-only mount can still be opened for writing.
    return ::access(outside_path(path).c_str(), mode) == 0 || errno == EROFS;
  }

  [[nodiscard]] std::string outside_path(const std::string& path) const override {
    if (view_.process == 0) return root_ + path;
    const auto own = root_ + "/proc/" + std::to_string(view_.process);
    if (is_within(path, "/proc/self")) return own + std::string(after(path, "/proc/self"));
    return view_.has_own_root ? own + "/root" + path : root_ + path;
  }

 private:
  static tl::unexpected<Error> refusal(const std::string& path) {
    return fail({Error::Kind::denied, "permission denied", path});
  }

  [[nodiscard]] bool mode_allows(const std::string& path, int wanted) const {
    struct stat found{};
    if (view_.user.value_or(0) == 0 || stat(outside_path(path).c_str(), &found) != 0) return true;
    // An access list may grant more than the mode shows.
    if (getxattr(outside_path(path).c_str(), "system.posix_acl_access", nullptr, 0) > 0)
      return true;
    const unsigned others = has(view_.groups, found.st_gid) ? 3 : 0;
    const auto granted = found.st_mode >> (found.st_uid == *view_.user ? 6 : others);
    return (static_cast<int>(granted) & wanted) == wanted;
  }

  std::string root_;
  bool is_live_;
  ProcessView view_;
};

}  // namespace

std::unique_ptr<FileTree> live_tree() { return std::make_unique<DiskTree>("", true); }

std::unique_ptr<FileTree> viewed_tree(const std::string& root, const ProcessView& view) {
  return std::make_unique<DiskTree>(root, root.empty() && !view.has_own_root, view);
}

Result<std::unique_ptr<FileTree>> rooted_tree(const std::string& root) {
  std::array<char, PATH_MAX> real{};
  if (realpath(root.c_str(), real.data()) == nullptr) return last_error(root);
  const std::string folder = real.data();
  auto tree = std::make_unique<DiskTree>(folder == "/" ? "" : folder, false);
  TRY(tree->status("/."));
  return tree;
}

}  // namespace cudamedic::os
