#pragma once

// A 64-bit little-endian ELF file, read as the loader reads it: through the program headers and
// the dynamic segment, which stripping and patchelf keep right. Views point into the given bytes.

#include "util/result.hpp"
#include "util/text.hpp"

namespace cudamedic::formats {

// What the first bytes say, which is all that the loader looks at before it skips a file.
struct ElfIdentity {
  bool is_64_bit = false;
  bool is_little_endian = false;
  std::uint16_t machine = 0;
};

Result<ElfIdentity> read_elf_identity(std::string_view bytes);
// "x86_64", "aarch64", "ppc64le", or empty.
std::string architecture_name(std::uint16_t machine);

struct FileRange {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

struct ElfFile {
  struct Segment {
    std::uint64_t address = 0;
    FileRange range;
  };
  // The tables that symbol binding needs. Each runs to the end of its segment unless sized.
  struct Tables {
    std::string_view strings, symbols, gnu_hash, sysv_hash;
    std::string_view symbol_versions, version_needs, version_definitions;
    std::string_view relocations, plt_relocations;
  };

  std::string_view bytes;
  std::uint16_t machine = 0;
  bool is_program = false;  // Cannot be loaded as a library.
  bool skips_default_folders = false;
  bool wants_executable_stack = false;
  std::string_view interpreter;
  std::string_view soname;
  Pieces needed;
  std::optional<std::string_view> rpath;
  std::optional<std::string_view> runpath;
  std::vector<Segment> segments;
  Tables tables;

  // The file's bytes from a virtual address to the end of its segment.
  [[nodiscard]] std::string_view at_address(std::uint64_t address) const;
  [[nodiscard]] std::optional<FileRange> section(std::string_view name) const;
};

Result<ElfFile> read_elf(std::string_view bytes);

}  // namespace cudamedic::formats
