#pragma once

#include <unistd.h>

#include <cerrno>
#include <memory>
#include <span>
#include <system_error>

#include "util/result.hpp"
#include "util/text.hpp"

namespace cudamedic::os {

// An open file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(const Descriptor&) = delete;
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    // NOLINTNEXTLINE(clang-analyzer-core.*): the analyzer loses a value that TRY has moved.
    if (number_ >= 0) close(number_);
  }

  [[nodiscard]] int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

// What errno says about `path`.
inline tl::unexpected<Error> last_error(const std::string& path) {
  const int code = errno;
  auto kind = Error::Kind::unavailable;
  if (code == ENOENT || code == ENOTDIR || code == ENAMETOOLONG) kind = Error::Kind::absent;
  if (code == EACCES || code == EPERM) kind = Error::Kind::denied;
  return fail(
      {.kind = kind, .message = lower_case(std::generic_category().message(code)), .path = path});
}

// For the outcome of a system call: success, or else what errno says about `path`.
inline Result<void> checked(bool has_succeeded, const std::string& path) {
  return has_succeeded ? Result<void>() : last_error(path);
}

// The two ends of a pipe, of which we read ours, or of a pseudo-terminal.
struct Ends {
  Descriptor ours, theirs;
};
Result<Ends> open_pipe();

// The bytes of one read. Empty at the end of the input, and on an error.
std::string_view read_some(int descriptor, std::span<char> buffer);
// Maps the start of a file for reading. Null on failure.
std::shared_ptr<const char> map_file(int descriptor, std::size_t size);
// False when not all of `bytes` could be written.
bool write_all(int descriptor, std::string_view bytes);

// Gives the open `file` this mode and the extended attributes of `replaced`, which include its ACL
// and its security label. False, with errno set, on failure.
bool inherit_permissions(int file, int replaced, unsigned mode);

}  // namespace cudamedic::os
