#include "os/input.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <array>
#include <cerrno>
#include <memory>
#include <system_error>

namespace cudamedic {

Result<ByteSource> open_input(const std::string& path, bool* is_cut) {
  const int descriptor =
      path == "-" ? dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const std::shared_ptr<gzFile_s> file(descriptor < 0 ? nullptr : gzdopen(descriptor, "rb"),
                                       gzclose);
  if (!file) return fail(std::generic_category().message(errno));
  gzbuffer(file.get(), 64U << 10U);
  return [file, is_cut](std::span<char> buffer) -> Result<std::size_t> {
    const int count = gzread(file.get(), buffer.data(), static_cast<unsigned>(buffer.size()));
    int code = Z_OK;
    gzerror(file.get(), &code);
    if (count == 0 && code == Z_BUF_ERROR) {
      if (is_cut == nullptr) return fail("it is truncated: its gzip data ends early");
      *is_cut = true;
    }
    if (count >= 0) return static_cast<std::size_t>(count);
    return fail(code == Z_ERRNO ? std::generic_category().message(errno)
                                : "its gzip data is damaged");
  };
}

Result<std::string> read_input(const std::string& path, std::size_t limit) {
  const auto source = open_input(path);
  if (!source) return fail(source.error());
  std::string text;
  std::array<char, 1U << 16U> buffer{};
  while (text.size() <= limit) {
    const auto count = (*source)(buffer);
    if (!count) return fail(count.error());
    if (*count == 0) break;
    text.append(buffer.data(), *count);
  }
  return text;
}

}  // namespace cudamedic
