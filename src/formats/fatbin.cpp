#include "formats/fatbin.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "formats/bytes.hpp"

namespace cudamedic::formats {
namespace {

constexpr std::uint32_t kContainerMagic = 0xBA55ED50;
constexpr std::uint16_t kPtxKind = 1;
constexpr std::uint16_t kCubinKind = 2;
constexpr std::uint64_t kOneGpuFlag = 0x100000;
constexpr std::uint64_t kFamilyFlag = 0x200000;
// Linkers align containers, and a gap far beyond any alignment is something else.
constexpr std::uint64_t kLongestPadding = 1U << 20U;

struct ContainerHeader {
  std::uint32_t magic;
  std::uint16_t version, header_size;
  std::uint64_t entries_size;
};

struct EntryHeader {
  std::uint16_t kind, version;
  std::uint32_t header_size;
  std::uint64_t payload_size;
  std::uint32_t compressed_size, options_offset;
  std::uint16_t minor_version, major_version;
  std::uint32_t sm, name_offset, name_size;
  std::uint64_t flags;
};

// One small read serves a container's header and its first entry's.
class Window {
 public:
  explicit Window(const ReadAt& read) : read_(read) {}

  template <typename T>
  std::optional<T> at(std::uint64_t offset) {
    if (offset < start_ || offset - start_ + sizeof(T) > size_) {
      start_ = offset;
      size_ = read_(offset, buffer_);
    }
    return read_at<T>({buffer_.data(), size_}, offset - start_);
  }

 private:
  const ReadAt& read_;
  std::array<char, 256> buffer_{};
  std::uint64_t start_ = 0;
  std::size_t size_ = 0;
};

FatbinTarget target_of(const EntryHeader& entry) {
  FatbinTarget target{.is_ptx = entry.kind == kPtxKind, .sm = static_cast<int>(entry.sm % 10000)};
  if ((entry.flags & kOneGpuFlag) != 0) target.suffix = 'a';
  if ((entry.flags & kFamilyFlag) != 0) target.suffix = 'f';
  if (target.is_ptx) {
    target.isa_major = entry.major_version;
    target.isa_minor = entry.minor_version;
  }
  return target;
}

bool read_entries(Window& window, FileRange entries, std::set<FatbinTarget>& targets) {
  while (entries.size >= sizeof(EntryHeader)) {
    const auto entry = window.at<EntryHeader>(entries.offset);
    if (!entry || entry->header_size < sizeof(EntryHeader) || entry->header_size > entries.size ||
        entry->payload_size > entries.size - entry->header_size)
      return false;
    if (entry->kind == kPtxKind || entry->kind == kCubinKind) targets.insert(target_of(*entry));
    entries.offset += entry->header_size + entry->payload_size;
    entries.size -= entry->header_size + entry->payload_size;
  }
  return true;
}

}  // namespace

Result<std::vector<FatbinTarget>> read_fatbin_targets(FileRange section, const ReadAt& read) {
  Window window(read);
  std::set<FatbinTarget> targets;
  std::uint64_t padding = 0;
  for (std::uint64_t at = 0; at + sizeof(ContainerHeader) <= section.size;) {
    const auto header = window.at<ContainerHeader>(section.offset + at);
    if (header && header->magic == 0 && padding < kLongestPadding) {
      at += sizeof(header->magic);
      padding += sizeof(header->magic);
      continue;
    }
    const auto left = section.size - at;
    const bool is_valid = header && header->magic == kContainerMagic &&
                          header->header_size >= sizeof(*header) && header->header_size <= left &&
                          header->entries_size <= left - header->header_size;
    if (!is_valid ||
        !read_entries(window, {section.offset + at + header->header_size, header->entries_size},
                      targets))
      return fail("its GPU code is damaged or in an unknown form");
    at += header->header_size + header->entries_size;
    padding = 0;
  }
  return std::vector(targets.begin(), targets.end());
}

}  // namespace cudamedic::formats
