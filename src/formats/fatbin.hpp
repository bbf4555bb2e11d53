#pragma once

// A `.nv_fatbin` section is a run of containers, one for each compiled source file. A container
// holds one entry for each target, as machine code (a cubin) or PTX. An entry's header names its
// target, so the compressed payloads, which are nearly all of a large library, are never read.

#include <functional>
#include <span>

#include "formats/elf.hpp"

namespace cudamedic::formats {

struct FatbinTarget {
  bool is_ptx = false;
  int sm = 0;
  char suffix = '\0';  // 'a' for one GPU only, 'f' for its family.
  int isa_major = 0;   // PTX only.
  int isa_minor = 0;

  auto operator<=>(const FatbinTarget&) const = default;
};

// Copies the file's bytes at an offset, and returns how many there were.
using ReadAt = std::function<std::size_t(std::uint64_t offset, std::span<char> buffer)>;

// The distinct targets in `section`, sorted.
Result<std::vector<FatbinTarget>> read_fatbin_targets(FileRange section, const ReadAt& read);

}  // namespace cudamedic::formats
