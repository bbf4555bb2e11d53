#include "formats/loader_cache.hpp"

#include "formats/bytes.hpp"

namespace cudamedic::formats {
namespace {

constexpr std::string_view kOldMagic = "ld.so-1.7.0";
constexpr std::string_view kNewMagic = "glibc-ld.so.cache1.1";
constexpr std::uint64_t kOldHeaderSize = 16;
constexpr std::uint64_t kNewHeaderSize = 48;
constexpr std::uint32_t kExtensionMagic = 0xEAA42174;
constexpr std::uint32_t kHwcapsSection = 1;
constexpr std::uint64_t kNamesHwcapsFolder = 1ULL << 62U;

struct OldRow {
  std::int32_t flags;
  std::uint32_t name, path;
};

struct NewRow {
  OldRow common;
  std::uint32_t kernel_version;
  std::uint64_t hwcaps;
};

struct ExtensionSection {
  std::uint32_t tag, flags, offset, size;
};

LoaderCacheEntry entry_of(const OldRow& row, std::string_view strings) {
  return {.name = string_at(strings, row.name),
          .path = string_at(strings, row.path),
          .flags = row.flags};
}

// Offsets of the glibc-hwcaps folder names. Extensions count from the start of the whole file.
std::string_view hwcaps_name_offsets(std::string_view file, std::string_view cache) {
  const std::uint64_t start = read_at<std::uint32_t>(cache, 32).value_or(0);
  if (start == 0 || read_at<std::uint32_t>(file, start) != kExtensionMagic) return {};
  const auto count = read_at<std::uint32_t>(file, start + 4).value_or(0);
  for (std::uint64_t index = 0; index < count; ++index) {
    const auto section =
        read_at<ExtensionSection>(file, start + 8 + (index * sizeof(ExtensionSection)));
    if (!section) break;
    if (section->tag == kHwcapsSection) return slice(file, section->offset, section->size);
  }
  return {};
}

Result<std::vector<LoaderCacheEntry>> read_new_format(std::string_view file,
                                                      std::string_view cache) {
  const auto count = read_at<std::uint32_t>(cache, kNewMagic.size());
  if (!count) return fail("a truncated loader cache");
  const auto folders = hwcaps_name_offsets(file, cache);
  std::vector<LoaderCacheEntry> entries;
  for (std::uint64_t index = 0; index < *count; ++index) {
    const auto row = read_at<NewRow>(cache, kNewHeaderSize + (index * sizeof(NewRow)));
    if (!row) return fail("a truncated loader cache");
    auto entry = entry_of(row->common, cache);
    if ((row->hwcaps & kNamesHwcapsFolder) != 0) {
      const auto name = read_at<std::uint32_t>(folders, (row->hwcaps & 0xFFFFFFFFU) * 4);
      if (!name) continue;
      // glibc, too, adds this offset to the start of the file, even in the combined format.
      entry.hwcaps_folder = string_at(file, *name);
      if (entry.hwcaps_folder.empty()) continue;
    } else {
      entry.legacy_hwcaps = row->hwcaps;
    }
    entries.push_back(entry);
  }
  return entries;
}

}  // namespace

Result<std::vector<LoaderCacheEntry>> read_loader_cache(std::string_view bytes) {
  if (bytes.starts_with(kNewMagic)) return read_new_format(bytes, bytes);
  if (!bytes.starts_with(kOldMagic)) return fail("not a loader cache");
  const std::uint64_t count = read_at<std::uint32_t>(bytes, 12).value_or(0);
  const auto end = kOldHeaderSize + (count * sizeof(OldRow));
  if (end > bytes.size()) return fail("a truncated loader cache");
  const auto rest = slice(bytes, (end + 7) & ~7ULL, bytes.size());
  if (rest.starts_with(kNewMagic)) return read_new_format(bytes, rest);
  std::vector<LoaderCacheEntry> entries;
  for (auto at = kOldHeaderSize; at < end; at += sizeof(OldRow))
    entries.push_back(entry_of(read_at<OldRow>(bytes, at).value_or(OldRow{}), bytes.substr(end)));
  return entries;
}

}  // namespace cudamedic::formats
