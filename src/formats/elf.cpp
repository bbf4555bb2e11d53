#include "formats/elf.hpp"

#include <elf.h>

#include <map>

#include "formats/bytes.hpp"

namespace cudamedic::formats {
namespace {

// Older elf.h files lack DF_1_PIE.
constexpr std::uint64_t kPositionIndependentProgram = 0x08000000;

bool lies_inside(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  return size == 0 || slice(bytes, offset, size).size() == size;
}

void read_dynamic_segment(ElfFile& elf, std::string_view segment) {
  std::map<std::int64_t, std::uint64_t> tags;
  std::vector<std::uint64_t> needed;
  for (std::uint64_t at = 0;; at += sizeof(Elf64_Dyn)) {
    const auto tag = read_at<std::int64_t>(segment, at).value_or(DT_NULL);
    const auto value = read_at<std::uint64_t>(segment, at + sizeof(tag)).value_or(0);
    if (tag == DT_NULL) break;
    if (tag == DT_NEEDED) needed.push_back(value);
    tags[tag] = value;
  }
  const auto table = [&](std::int64_t tag) {
    return tags.contains(tag) ? elf.at_address(tags[tag]) : std::string_view();
  };
  elf.tables = {
      .strings = table(DT_STRTAB),
      .symbols = table(DT_SYMTAB),
      .gnu_hash = table(DT_GNU_HASH),
      .sysv_hash = table(DT_HASH),
      .symbol_versions = table(DT_VERSYM),
      .version_needs = table(DT_VERNEED),
      .version_definitions = table(DT_VERDEF),
      .relocations = table(DT_RELA).substr(0, tags[DT_RELASZ]),
      .plt_relocations = table(DT_JMPREL).substr(0, tags[DT_PLTRELSZ]),
  };
  const auto text = [&](std::int64_t tag) -> std::optional<std::string_view> {
    if (!tags.contains(tag)) return std::nullopt;
    return string_at(elf.tables.strings, tags[tag]);
  };
  elf.soname = text(DT_SONAME).value_or("");
  elf.rpath = text(DT_RPATH);
  elf.runpath = text(DT_RUNPATH);
  for (const auto offset : needed) elf.needed.push_back(string_at(elf.tables.strings, offset));
  elf.skips_default_folders = (tags[DT_FLAGS_1] & DF_1_NODEFLIB) != 0;
  if ((tags[DT_FLAGS_1] & kPositionIndependentProgram) != 0) elf.is_program = true;
}

}  // namespace

Result<ElfIdentity> read_elf_identity(std::string_view bytes) {
  const auto header = read_at<Elf64_Ehdr>(bytes, 0);
  if (!header) return fail("file too short");
  if (!bytes.starts_with(ELFMAG)) return fail("not an ELF file");
  return ElfIdentity{.is_64_bit = header->e_ident[EI_CLASS] == ELFCLASS64,
                     .is_little_endian = header->e_ident[EI_DATA] == ELFDATA2LSB,
                     .machine = header->e_machine};
}

std::string architecture_name(std::uint16_t machine) {
  if (machine == EM_X86_64) return "x86_64";
  if (machine == EM_AARCH64) return "aarch64";
  return machine == EM_PPC64 ? "ppc64le" : "";
}

std::string_view ElfFile::at_address(std::uint64_t address) const {
  for (const auto& [start, range] : segments) {
    if (address >= start && address - start < range.size)
      return slice(bytes, range.offset, range.size).substr(address - start);
  }
  return {};
}

std::optional<FileRange> ElfFile::section(std::string_view name) const {
  const auto header = read_at<Elf64_Ehdr>(bytes, 0).value_or(Elf64_Ehdr{});
  const auto table = slice(bytes, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  const auto names = read_at<Elf64_Shdr>(table, header.e_shstrndx * sizeof(Elf64_Shdr));
  if (!names) return std::nullopt;
  const auto strings = slice(bytes, names->sh_offset, names->sh_size);
  for (std::uint64_t at = 0; const auto entry = read_at<Elf64_Shdr>(table, at);
       at += sizeof(Elf64_Shdr)) {
    if (entry->sh_type != SHT_NOBITS && string_at(strings, entry->sh_name) == name &&
        lies_inside(bytes, entry->sh_offset, entry->sh_size))
      return FileRange{.offset = entry->sh_offset, .size = entry->sh_size};
  }
  return std::nullopt;
}

Result<ElfFile> read_elf(std::string_view bytes) {
  const auto identity = TRY(read_elf_identity(bytes));
  if (!identity.is_64_bit) return fail("a 32-bit ELF file");
  if (!identity.is_little_endian) return fail("a big-endian ELF file");
  const auto header = read_at<Elf64_Ehdr>(bytes, 0).value_or(Elf64_Ehdr{});
  if (header.e_type != ET_DYN && header.e_type != ET_EXEC)
    return fail("neither a program nor a shared library");
  if (header.e_phentsize != sizeof(Elf64_Phdr)) return fail("a damaged ELF file");

  ElfFile elf{.bytes = bytes, .machine = header.e_machine, .is_program = header.e_type == ET_EXEC};
  const auto table = slice(bytes, header.e_phoff, bytes.size());
  std::optional<std::uint64_t> dynamic_address;
  for (std::uint64_t index = 0; index < header.e_phnum; ++index) {
    const auto entry = read_at<Elf64_Phdr>(table, index * sizeof(Elf64_Phdr));
    if (!entry) return fail("a truncated ELF file");
    if (entry->p_type == PT_LOAD) {
      if (!lies_inside(bytes, entry->p_offset, entry->p_filesz))
        return fail("a truncated ELF file");
      elf.segments.push_back({.address = entry->p_vaddr,
                              .range = {.offset = entry->p_offset, .size = entry->p_filesz}});
    }
    if (entry->p_type == PT_GNU_STACK) elf.wants_executable_stack = (entry->p_flags & PF_X) != 0;
    if (entry->p_type == PT_DYNAMIC) dynamic_address = entry->p_vaddr;
    if (entry->p_type == PT_INTERP) elf.interpreter = string_at(bytes, entry->p_offset);
  }
  if (elf.segments.empty()) return fail("a damaged ELF file");
  if (dynamic_address) read_dynamic_segment(elf, elf.at_address(*dynamic_address));
  return elf;
}

}  // namespace cudamedic::formats
