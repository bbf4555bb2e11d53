#include "os/writer.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <array>
#include <chrono>
#include <climits>
#include <cstdio>
#include <thread>

#include "util/path.hpp"

namespace cudamedic::os {
namespace {

constexpr const char* kUnfinishedName = ".cudamedic-unfinished";
constexpr std::size_t kLongestContent = 8U << 20U;

Result<void> sync_folder(const Descriptor& folder, const std::string& path) {
  const Descriptor readable(openat(folder.get(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // Some network file systems cannot sync a folder.
  if (readable && fsync(readable.get()) != 0 && errno != EINVAL) return last_error(path);
  return {};
}

bool remove_name(const Descriptor& folder, const char* name) {
  if (unlinkat(folder.get(), name, 0) == 0 || errno == ENOENT) return true;
  return errno == EISDIR && unlinkat(folder.get(), name, AT_REMOVEDIR) == 0;
}

bool set_owner(int descriptor, const FileNode& node) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0) return false;
  const bool is_right = status.st_uid == node.user && status.st_gid == node.group;
  return is_right || fchownat(descriptor, "", node.user, node.group, AT_EMPTY_PATH) == 0;
}

bool create_unfinished(const Descriptor& folder, const FileNode& node, const std::string& name) {
  const auto open_unfinished = [&](int flags) {
    return Descriptor(openat(folder.get(), kUnfinishedName, flags | O_NOFOLLOW | O_CLOEXEC, 0600));
  };
  if (node.kind == FileNode::Kind::link)
    return symlinkat(node.content.c_str(), folder.get(), kUnfinishedName) == 0 &&
           set_owner(open_unfinished(O_PATH).get(), node);
  const bool is_folder = node.kind == FileNode::Kind::folder;
  if (is_folder && mkdirat(folder.get(), kUnfinishedName, 0700) != 0) return false;
  const Descriptor replaced(is_folder ? -1
                                      : openat(folder.get(), name.c_str(),
                                               O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!is_folder && !replaced && errno != ENOENT && errno != ELOOP) return false;
  const auto file =
      open_unfinished(is_folder ? O_RDONLY | O_DIRECTORY : O_WRONLY | O_CREAT | O_EXCL);
  return file && write_all(file.get(), node.content) && set_owner(file.get(), node) &&
         (replaced ? inherit_permissions(file.get(), replaced.get(), node.mode)
                   : fchmod(file.get(), node.mode) == 0) &&
         (fsync(file.get()) == 0 || errno == EINVAL);
}

Result<std::string> read_content(const Descriptor& folder, const std::string& path) {
  const Descriptor file(openat(folder.get(), file_name(path).c_str(),
                               O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!file) return last_error(path);
  std::string content;
  std::array<char, 8192> buffer{};
  while (content.size() <= kLongestContent) {
    const auto count = read(file.get(), buffer.data(), buffer.size());
    if (count < 0) return last_error(path);
    if (count == 0) return content;
    content.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return fail({.message = "too large to edit", .path = path});
}

}  // namespace

Result<Descriptor> Writer::open_folder(const std::string& folder) const {
  constexpr int kFlags = O_PATH | O_DIRECTORY | O_CLOEXEC;
  Descriptor current(open(root_.empty() ? "/" : root_.c_str(), kFlags));
  for (const auto& name : to_strings(words(normal_path(folder), "/"))) {
    if (!current) break;
    Descriptor next(openat(current.get(), name.c_str(), kFlags | O_NOFOLLOW));
    if (!next && errno != ENOENT && errno != EACCES)
      return fail({.message = "a folder was replaced by a link or a file", .path = folder});
    if (!next) return last_error(folder);
    current = std::move(next);
  }
  if (!current) return last_error(folder);
  return current;
}

Result<FileNode> Writer::inspect(const std::string& path, Content content) const {
  const auto folder = open_folder(parent_path(path));
  if (!folder) return is_absent(folder) ? Result<FileNode>(FileNode()) : fail(folder.error());
  const auto name = path == "/" ? "." : file_name(path);
  struct stat status{};
  if (fstatat(folder->get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0)
    return errno == ENOENT ? Result<FileNode>(FileNode()) : last_error(path);
  FileNode node{.kind = S_ISDIR(status.st_mode) ? FileNode::Kind::folder : FileNode::Kind::special,
                .mode = status.st_mode & 07777U,
                .user = status.st_uid,
                .group = status.st_gid};
  if (S_ISLNK(status.st_mode)) {
    std::array<char, PATH_MAX> target{};
    if (readlinkat(folder->get(), name.c_str(), target.data(), target.size() - 1) < 0)
      return last_error(path);
    node.kind = FileNode::Kind::link;
    node.content = target.data();
  } else if (S_ISREG(status.st_mode)) {
    node.kind = FileNode::Kind::file;
    node.content =
        TRY(content == Content::bytes ? read_content(*folder, path)
                                      : fmt::format("{} {}.{}", status.st_size,
                                                    status.st_mtim.tv_sec, status.st_mtim.tv_nsec));
  }
  return node;
}

bool Writer::may_write_in(const std::string& folder) const {
  const auto opened = open_folder(folder);
  return opened && faccessat(opened->get(), ".", W_OK | X_OK, 0) == 0;
}

Result<void> Writer::put(const std::string& path, const FileNode& node) const {
  const auto folder = TRY(open_folder(parent_path(path)));
  const auto name = file_name(path);
  if (node.kind == FileNode::Kind::absent)
    return remove_name(folder, name.c_str()) ? sync_folder(folder, path) : last_error(path);
  if (remove_name(folder, kUnfinishedName) && create_unfinished(folder, node, name) &&
      renameat(folder.get(), kUnfinishedName, folder.get(), name.c_str()) == 0)
    return sync_folder(folder, path);
  const auto error = last_error(path);
  remove_name(folder, kUnfinishedName);
  return error;
}

Result<void> Writer::move(const std::string& path, const std::string& new_path) const {
  const auto from = TRY(open_folder(parent_path(path)));
  const auto to = TRY(open_folder(parent_path(new_path)));
  // Check first, because NFS does not support RENAME_NOREPLACE.
  const auto there = inspect(new_path, Content::size_and_date);
  if (!there || there->kind != FileNode::Kind::absent)
    return fail({.message = "it exists already", .path = new_path});
  if (renameat(from.get(), file_name(path).c_str(), to.get(), file_name(new_path).c_str()) != 0)
    return last_error(path);
  TRY(sync_folder(to, new_path));
  return sync_folder(from, path);
}

Result<void> Writer::set_mode(const std::string& path, unsigned mode) const {
  const auto folder = TRY(open_folder(parent_path(path)));
  const auto name = file_name(path);
  const Descriptor file(
      openat(folder.get(), name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  // Its owner may change the mode of a file that it cannot open.
  const bool is_done = file ? fchmod(file.get(), mode) == 0 && fsync(file.get()) == 0
                            : errno == EACCES && fchmodat(folder.get(), name.c_str(), mode,
                                                          AT_SYMLINK_NOFOLLOW) == 0;
  return checked(is_done, path);
}

Result<void> Writer::remove_leftover(const std::string& path) const {
  const auto leftover = join_path(parent_path(path), kUnfinishedName);
  const auto node = inspect(leftover, Content::size_and_date);
  return node && node->kind != FileNode::Kind::absent ? put(leftover, {}) : Result<void>();
}

Result<Descriptor> Writer::lock(const std::string& path) const {
  const auto folder = TRY(open_folder(parent_path(path)));
  Descriptor file(openat(folder.get(), file_name(path).c_str(),
                         O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
  if (!file) return last_error(path);
  for (int attempt = 0; flock(file.get(), LOCK_EX | LOCK_NB) != 0; ++attempt) {
    if (errno != EWOULDBLOCK) return last_error(path);
    if (attempt == 100)
      return fail({.kind = Error::Kind::unavailable,
                   .message = "another cudamedic is running",
                   .path = path,
                   .code = Error::Code::locked});
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
  }
  return file;
}

}  // namespace cudamedic::os
