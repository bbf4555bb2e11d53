#pragma once

#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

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

// False when not all of it could be written.
bool write_all(int descriptor, std::string_view bytes);

}  // namespace cudamedic::os
