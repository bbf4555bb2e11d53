#include "formats/elf_symbols.hpp"

#include <elf.h>

#include <algorithm>

#include "formats/bytes.hpp"

namespace cudamedic::formats {
namespace {

constexpr std::uint16_t kHiddenVersion = 0x8000;
constexpr std::uint16_t kVersionIndexMask = 0x7FFF;

std::uint32_t sysv_hash(std::string_view name) {
  std::uint32_t hash = 0;
  for (const char letter : name) {
    hash = (hash << 4U) + static_cast<unsigned char>(letter);
    hash = (hash ^ ((hash & 0xF0000000U) >> 24U)) & 0x0FFFFFFFU;
  }
  return hash;
}

std::uint32_t word_at(std::string_view table, std::uint64_t index) {
  return read_at<std::uint32_t>(table, index * 4).value_or(0);
}

std::optional<Elf64_Sym> symbol_at(const ElfFile::Tables& tables, std::uint64_t index) {
  return read_at<Elf64_Sym>(tables.symbols, index * sizeof(Elf64_Sym));
}

bool is_definition(const Elf64_Sym& symbol) {
  const auto visibility = ELF64_ST_VISIBILITY(symbol.st_other);
  const bool placed = symbol.st_value != 0 || symbol.st_shndx == SHN_ABS ||
                      ELF64_ST_TYPE(symbol.st_info) == STT_TLS;
  return symbol.st_shndx != SHN_UNDEF && placed && ELF64_ST_BIND(symbol.st_info) != STB_LOCAL &&
         visibility != STV_HIDDEN && visibility != STV_INTERNAL;
}

bool is_copy_relocation(std::uint16_t machine, std::uint64_t type) {
  return (machine == EM_X86_64 && type == R_X86_64_COPY) ||
         (machine == EM_AARCH64 && type == R_AARCH64_COPY);
}

template <typename Visit>
void each_relocation(std::string_view table, Visit visit) {
  for (std::uint64_t at = 0; const auto entry = read_at<Elf64_Rela>(table, at);
       at += sizeof(Elf64_Rela))
    visit(static_cast<std::uint32_t>(ELF64_R_SYM(entry->r_info)), ELF64_R_TYPE(entry->r_info));
}

// Version records form lists, in which each holds the distance to the next.
template <typename Record, typename Visit>
void each_linked(std::string_view table, std::uint64_t at, Elf64_Word Record::* next, Visit visit) {
  for (unsigned count = 0; count < kVersionIndexMask; ++count) {
    const auto record = read_at<Record>(table, at);
    if (!record) return;
    visit(*record, at);
    if ((*record).*next == 0) return;
    at += (*record).*next;
  }
}

}  // namespace

SymbolReference::SymbolReference(std::string_view symbol, std::string_view wanted_version)
    : name(symbol), version(wanted_version), hash(5381) {
  for (const char letter : name) hash = (hash * 33) + static_cast<unsigned char>(letter);
}

ElfSymbols::ElfSymbols(const ElfFile& elf)
    : tables_(elf.tables),
      machine_(elf.machine),
      is_program_(elf.is_program),
      gnu_(read_at<GnuHeader>(tables_.gnu_hash, 0).value_or(GnuHeader{})) {
  read_versions();
}

void ElfSymbols::name_version(std::uint16_t index, std::string_view name) {
  index &= kVersionIndexMask;
  if (version_names_.size() <= index) version_names_.resize(index + 1U);
  version_names_[index] = name;
}

void ElfSymbols::read_versions() {
  const auto definitions = tables_.version_definitions;
  each_linked(definitions, 0, &Elf64_Verdef::vd_next, [&](const auto& entry, std::uint64_t at) {
    const auto name = read_at<Elf64_Verdaux>(definitions, at + entry.vd_aux);
    if (!name) return;
    definitions_.push_back(string_at(tables_.strings, name->vda_name));
    if ((entry.vd_flags & VER_FLG_BASE) == 0) name_version(entry.vd_ndx, definitions_.back());
  });
  const auto needs = tables_.version_needs;
  each_linked(needs, 0, &Elf64_Verneed::vn_next, [&](const auto& file, std::uint64_t at) {
    if (needs_.size() > kVersionIndexMask) return;
    each_linked(needs, at + file.vn_aux, &Elf64_Vernaux::vna_next, [&](const auto& need, auto) {
      needs_.push_back({.library = string_at(tables_.strings, file.vn_file),
                        .version = string_at(tables_.strings, need.vna_name),
                        .is_weak = (need.vna_flags & VER_FLG_WEAK) != 0});
      name_version(need.vna_other, needs_.back().version);
    });
  });
}

std::string_view ElfSymbols::version_of(std::uint32_t symbol) const {
  const std::size_t index =
      read_at<std::uint16_t>(tables_.symbol_versions, symbol * 2ULL).value_or(0) &
      kVersionIndexMask;
  return index < version_names_.size() ? version_names_[index] : std::string_view();
}

// Buckets, then chains, follow the header and the Bloom filter.
std::uint32_t ElfSymbols::gnu_word(std::uint64_t index) const {
  return word_at(tables_.gnu_hash, 4 + (2ULL * gnu_.bloom_words) + index);
}

// ELF does not store the length of the dynamic symbol table; the hash tables imply it.
std::uint32_t ElfSymbols::count() const {
  const auto room = static_cast<std::uint32_t>(
      std::min<std::uint64_t>(tables_.symbols.size() / sizeof(Elf64_Sym), UINT32_MAX - 1));
  if (gnu_.buckets == 0) return std::min(word_at(tables_.sysv_hash, 1), room);
  std::uint32_t last = 0;
  const auto buckets = std::min<std::uint64_t>(gnu_.buckets, tables_.gnu_hash.size() / 4);
  for (std::uint64_t bucket = 0; bucket < buckets; ++bucket)
    last = std::max(last, gnu_word(bucket));
  if (last < gnu_.first_hashed || last == 0) {
    // With nothing to export, ld writes a fixed table that does not cover the imports.
    std::uint32_t highest = 0;
    const auto note = [&](std::uint32_t index, auto) { highest = std::max(highest, index); };
    each_relocation(tables_.relocations, note);
    each_relocation(tables_.plt_relocations, note);
    return highest < room ? highest + 1 : room;
  }
  while (last < room && (gnu_word(buckets + last - gnu_.first_hashed) & 1U) == 0) ++last;
  return last < room ? last + 1 : room;
}

ElfSymbols::Match ElfSymbols::match(std::uint32_t index, const SymbolReference& reference) const {
  const auto symbol = symbol_at(tables_, index);
  if (!symbol || !is_definition(*symbol)) return Match::none;
  if (string_at(tables_.strings, symbol->st_name) != reference.name) return Match::none;
  const auto version = read_at<std::uint16_t>(tables_.symbol_versions, index * 2ULL);
  if (!version) return Match::exact;
  const bool hidden = (*version & kHiddenVersion) != 0;
  if (!reference.version.empty()) {
    const auto defined = version_of(index);
    return defined == reference.version || (defined.empty() && !hidden) ? Match::exact
                                                                        : Match::none;
  }
  // Index 2 is the oldest version, which is what a file linked before versioning expects.
  if ((*version & kVersionIndexMask) <= 2) return Match::exact;
  return hidden ? Match::none : Match::if_sole;
}

void ElfSymbols::walk_gnu_chain(const SymbolReference& reference, auto accept) const {
  const auto hash = reference.hash;
  const std::uint64_t slot = (hash / 64) & (gnu_.bloom_words - 1);
  const auto bloom = read_at<std::uint64_t>(tables_.gnu_hash, 16 + (8 * slot)).value_or(0);
  const auto second = (hash >> (gnu_.bloom_shift % 32)) % 64;
  if (((bloom >> (hash % 64)) & (bloom >> second) & 1U) == 0) return;
  auto index = gnu_word(hash % gnu_.buckets);
  if (index == 0 || index < gnu_.first_hashed) return;
  for (; index < tables_.symbols.size() / sizeof(Elf64_Sym); ++index) {
    const auto chained = gnu_word(std::uint64_t{gnu_.buckets} + index - gnu_.first_hashed);
    if (((chained | 1U) == (hash | 1U) && accept(index)) || (chained & 1U) != 0) return;
  }
}

void ElfSymbols::walk_sysv_chain(const SymbolReference& reference, auto accept) const {
  const auto table = tables_.sysv_hash;
  const auto buckets = word_at(table, 0);
  if (buckets == 0) return;
  auto index = word_at(table, 2ULL + (sysv_hash(reference.name) % buckets));
  // A damaged chain can loop.
  for (auto steps = count(); index != 0 && steps > 0 && !accept(index); --steps)
    index = word_at(table, 2ULL + buckets + index);
}

std::optional<std::uint64_t> ElfSymbols::find(const SymbolReference& reference) const {
  std::optional<std::uint64_t> address;
  int versioned = 0;
  const auto accept = [&](std::uint32_t index) {
    const auto found = match(index, reference);
    if (found == Match::none) return false;
    address = symbol_at(tables_, index)->st_value;
    versioned = found == Match::exact ? 0 : versioned + 1;
    return found == Match::exact;
  };
  if (gnu_.buckets != 0) {
    walk_gnu_chain(reference, accept);
  } else {
    walk_sysv_chain(reference, accept);
  }
  return versioned > 1 ? std::nullopt : address;
}

std::vector<SymbolReference> ElfSymbols::imports() const {
  std::vector<SymbolReference> references;
  const auto add = [&](std::uint32_t index, bool is_copied) {
    const auto symbol = symbol_at(tables_, index);
    if (!symbol || ELF64_ST_BIND(symbol->st_info) != STB_GLOBAL) return;
    if (!is_copied && symbol->st_shndx != SHN_UNDEF) return;
    auto& reference =
        references.emplace_back(string_at(tables_.strings, symbol->st_name), version_of(index));
    reference.index = index;
  };
  // A library's undefined symbols precede its hashed ones, which avoids reading most of the table.
  const bool sorted = gnu_.first_hashed > 1 && !is_program_ &&
                      gnu_.first_hashed <= tables_.symbols.size() / sizeof(Elf64_Sym);
  const auto end = sorted ? gnu_.first_hashed : count();
  for (std::uint32_t index = 1; index < end; ++index) add(index, false);
  if (is_program_) {
    each_relocation(tables_.relocations, [&](std::uint32_t index, std::uint64_t type) {
      if (is_copy_relocation(machine_, type)) add(index, true);
    });
  }
  return references;
}

std::vector<bool> ElfSymbols::relocated() const {
  std::vector<bool> used(tables_.symbols.size() / sizeof(Elf64_Sym));
  const auto mark = [&](std::uint32_t index, auto) {
    if (index < used.size()) used[index] = true;
  };
  each_relocation(tables_.relocations, mark);
  each_relocation(tables_.plt_relocations, mark);
  return used;
}

std::string_view ElfSymbols::first_export(std::string_view prefix) const {
  const auto end = count();
  for (std::uint32_t index = 1; index < end; ++index) {
    const auto symbol = symbol_at(tables_, index);
    if (!symbol || !is_definition(*symbol)) continue;
    const auto name = string_at(tables_.strings, symbol->st_name);
    if (name.starts_with(prefix)) return name;
  }
  return {};
}

}  // namespace cudamedic::formats
