#pragma once

#include <string_view>
#include <vector>

#include "util/result.hpp"

namespace cudamedic::formats {

// One row of /etc/ld.so.cache. Views point into the given bytes.
struct LoaderCacheEntry {
  std::string_view name;
  std::string_view path;
  std::int32_t flags = 0;           // The C library and the ABI that the file is for.
  std::string_view hwcaps_folder;   // Such as "x86-64-v3"; empty for an ordinary file.
  std::uint64_t legacy_hwcaps = 0;  // Processor features that the file needs, before glibc 2.37.
};

// The rows in the file's order, from the old format, the new one, or the two combined.
Result<std::vector<LoaderCacheEntry>> read_loader_cache(std::string_view bytes);

}  // namespace cudamedic::formats
