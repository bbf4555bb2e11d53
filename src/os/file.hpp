#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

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
  // Gives back the descriptor once only `bytes` is needed, as a survey maps hundreds of files.
  virtual void keep_only_bytes() = 0;
};

// Up to `limit` bytes from the start. Works on /proc, whose files claim to be empty.
std::string read_start(const File& file, std::size_t limit);

// The `length` bytes from the first `marker` within the range; empty when it is not there.
std::string find_in_file(const File& file, std::uint64_t offset, std::uint64_t size,
                         std::string_view marker, std::size_t length);

}  // namespace cudamedic::os
