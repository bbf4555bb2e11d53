#include "os/files.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

#include <filesystem>

#include "util/path.hpp"

namespace cudamedic::os {
namespace {

Result<void> outcome_of(const std::error_code& error, const std::string& path) {
  errno = error.value();
  return checked(!error, path);
}

// Copies the owner and permissions of `path`, if it exists. Only root can keep another owner.
bool match_replaced_file(const Descriptor& file, const std::string& path) {
  const Descriptor old(open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  struct stat status{};
  if (!old || fstat(old.get(), &status) != 0 || !S_ISREG(status.st_mode)) return true;
  if (fchown(file.get(), status.st_uid, status.st_gid) != 0)
    std::ignore = fchown(file.get(), static_cast<uid_t>(-1), status.st_gid);
  return inherit_permissions(file.get(), old.get(), status.st_mode & 0777U);
}

}  // namespace

Result<void> make_folders(const std::string& folder, unsigned mode) {
  struct stat status{};
  if (stat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode)) return {};
  std::string path;
  for (const auto name : words(folder, "/")) {
    path.append("/").append(name);
    if (stat(path.c_str(), &status) != 0 && mkdir(path.c_str(), mode) != 0 && errno != EEXIST)
      return last_error(path);
  }
  return {};
}

Result<Descriptor> create_file(const std::string& path, unsigned mode) {
  // Another thread may be making the same name.
  for (int attempt = 0; attempt < 8; ++attempt) {
    Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    if (file) return file;
    if (errno != EEXIST || (unlinkat(AT_FDCWD, path.c_str(), 0) != 0 && errno != ENOENT)) break;
  }
  return last_error(path);
}

Result<void> save_file(const std::string& path, std::string_view bytes) {
  const auto fresh = path + ".new";
  const auto file = TRY(create_file(fresh, 0644));
  const bool is_written =
      write_all(file.get(), bytes) && match_replaced_file(file, path) && fsync(file.get()) == 0;
  auto saved = is_written ? rename_path(fresh, path) : last_error(path);
  if (!saved) unlinkat(AT_FDCWD, fresh.c_str(), 0);
  return saved;
}

Result<void> copy_file_to(const std::string& path, const std::string& new_path) {
  namespace fs = std::filesystem;
  std::error_code error;
  fs::create_directories(parent_path(new_path), error);
  if (!error) fs::copy_file(path, new_path, fs::copy_options::overwrite_existing, error);
  if (!error) fs::permissions(new_path, fs::perms::owner_write, fs::perm_options::add, error);
  return outcome_of(error, path);
}

Result<void> make_link(const std::string& path, const std::string& target) {
  return checked(symlinkat(target.c_str(), AT_FDCWD, path.c_str()) == 0, path);
}

Result<void> make_hard_link(const std::string& path, const std::string& existing) {
  if (link(existing.c_str(), path.c_str()) == 0 || errno == EEXIST) return {};
  // Some network file systems have no hard links.
  std::error_code error;
  std::filesystem::copy_file(existing, path, error);
  return outcome_of(error, path);
}

Result<void> rename_path(const std::string& path, const std::string& new_path) {
  return checked(renameat(AT_FDCWD, path.c_str(), AT_FDCWD, new_path.c_str()) == 0, new_path);
}

Result<void> remove_tree(const std::string& path) {
  std::error_code error;
  std::filesystem::remove_all(path, error);
  return outcome_of(error, path);
}

Result<void> sync_folder(const std::string& folder) {
  const Descriptor opened(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  return checked(opened && (syncfs(opened.get()) == 0 || errno == ENOSYS), folder);
}

bool path_exists(const std::string& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0;
}

bool folder_exists(const std::string& path) { return path_exists(path + "/."); }

std::int64_t file_size(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
}

Strings names_in(const std::string& folder) {
  Strings names;
  std::error_code error;
  for (std::filesystem::directory_iterator at(folder, error), end; at != end; at.increment(error))
    names.push_back(at->path().filename());
  std::ranges::sort(names);
  return names;
}

Strings files_below(const std::string& folder) {
  Strings paths;
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator at(folder, error), end; at != end;
       at.increment(error)) {
    if (!at->is_symlink(error) && at->is_regular_file(error)) paths.push_back(at->path());
  }
  return paths;
}

std::int64_t tree_size(const std::string& folder) {
  std::int64_t size = 0;
  for (const auto& path : files_below(folder)) size += file_size(path);
  return size;
}

Result<Disk> disk_of(std::string path) {
  struct stat status{};
  while (stat(path.c_str(), &status) != 0 && path.size() > 1) path = parent_path(path);
  struct statvfs disk{};
  // Some network file systems report a size of zero.
  if (statvfs(path.c_str(), &disk) != 0 || disk.f_blocks == 0) return last_error(path);
  return Disk{status.st_dev, static_cast<std::int64_t>(disk.f_bavail * disk.f_frsize)};
}

Result<void> write_named_file(const std::string& path, std::string_view bytes) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  return checked(file && write_all(file.get(), bytes), path);
}

bool can_run_programs_in(const std::string& folder) {
  struct statvfs disk{};
  return access(folder.c_str(), W_OK | X_OK) == 0 && statvfs(folder.c_str(), &disk) == 0 &&
         (disk.f_flag & ST_NOEXEC) == 0;
}

TemporaryFolder::TemporaryFolder(const std::string& parent) : path_(parent + "/cudamedic-XXXXXX") {
  if (mkdtemp(path_->data()) == nullptr) path_ = last_error(parent);
}

TemporaryFolder::~TemporaryFolder() {
  if (path_) std::ignore = remove_tree(*path_);
}

Result<void> exchange_paths(const std::string& path, const std::string& other) {
  // glibc has no wrapper before 2.28.
  constexpr unsigned kExchange = 2;
  return checked(
      syscall(SYS_renameat2, AT_FDCWD, path.c_str(), AT_FDCWD, other.c_str(), kExchange) == 0,
      other);
}

Result<void> link_tree(const std::string& folder, const std::string& copy) {
  namespace fs = std::filesystem;
  std::error_code error;
  fs::create_directory(copy, folder, error);
  for (fs::recursive_directory_iterator at(folder, error), end; !error && at != end;
       at.increment(error)) {
    const auto path = copy + at->path().string().substr(folder.size());
    if (at->is_symlink()) {
      fs::copy_symlink(at->path(), path, error);
    } else if (at->is_directory()) {
      fs::create_directory(path, at->path(), error);
    } else if (link(at->path().c_str(), path.c_str()) != 0) {
      fs::copy_file(at->path(), path, error);
    }
    if (error) break;
  }
  return outcome_of(error, copy);
}

Result<void> publish_links(const std::string& folder,
                           const std::map<std::string, std::string>& links) {
  namespace fs = std::filesystem;
  const auto stamp = fmt::format("/.made-{:x}", stable_hash(fmt::format("{}", links)));
  if (access((folder + stamp).c_str(), F_OK) == 0) return {};
  const auto fresh = fmt::format("{}.new-{}", folder, getpid());
  std::error_code error;
  std::error_code ignored;
  fs::create_directories(fresh + stamp, error);
  for (const auto& [name, target] : links) {
    if (!error) fs::create_directories(parent_path(join_path(fresh, name)), error);
    if (!error) fs::create_symlink(target, join_path(fresh, name), error);
  }
  // Another process may have published the same links meanwhile.
  if (!error && access((folder + stamp).c_str(), F_OK) != 0) {
    fs::rename(folder, fresh + "-old", ignored);
    fs::rename(fresh, folder, ignored);
  }
  fs::remove_all(fresh, ignored);
  fs::remove_all(fresh + "-old", ignored);
  if (error) return fail({Error::Kind::unavailable, lower_case(error.message()), folder});
  if (access((folder + stamp).c_str(), F_OK) == 0) return {};
  return fail({Error::Kind::unavailable, "it could not be moved into place", folder});
}

}  // namespace cudamedic::os
