#pragma once

// The dynamic symbols of an ELF file, and glibc's rules for which definition a reference accepts.

#include "formats/elf.hpp"

namespace cudamedic::formats {

struct SymbolReference {
  explicit SymbolReference(std::string_view symbol, std::string_view wanted_version = "");

  std::string_view name;
  std::string_view version;
  std::uint32_t hash = 0;   // Computed once, since a reference is tried against many files.
  std::uint32_t index = 0;  // In the referring file's table.
};

struct VersionNeed {
  std::string_view library;
  std::string_view version;
  bool is_weak = false;
};

class ElfSymbols {
 public:
  explicit ElfSymbols(const ElfFile& elf);

  // The address of the definition that the loader would accept for `reference`.
  [[nodiscard]] std::optional<std::uint64_t> find(const SymbolReference& reference) const;
  // What other files must define: not weak references, but a program's copies of variables.
  [[nodiscard]] std::vector<SymbolReference> imports() const;
  // The indices of the symbols that a relocation names; the loader never looks up the others.
  [[nodiscard]] std::vector<bool> relocated() const;
  // The first defined name that starts with `prefix`. Reads the whole table.
  [[nodiscard]] std::string_view first_export(std::string_view prefix) const;

  [[nodiscard]] const std::vector<VersionNeed>& version_needs() const { return needs_; }
  [[nodiscard]] const Pieces& defined_versions() const { return definitions_; }

 private:
  struct GnuHeader {
    std::uint32_t buckets, first_hashed, bloom_words, bloom_shift;
  };
  // A reference without a version takes a versioned definition only if it is the sole one.
  enum class Match : std::uint8_t { none, exact, if_sole };

  void read_versions();
  void name_version(std::uint16_t index, std::string_view name);
  [[nodiscard]] std::string_view version_of(std::uint32_t symbol) const;
  [[nodiscard]] std::uint32_t count() const;
  [[nodiscard]] std::uint32_t gnu_word(std::uint64_t index) const;
  [[nodiscard]] Match match(std::uint32_t index, const SymbolReference& reference) const;
  // Each calls `accept` with the symbols in the reference's hash chain, until it returns true.
  void walk_gnu_chain(const SymbolReference& reference, auto accept) const;
  void walk_sysv_chain(const SymbolReference& reference, auto accept) const;

  ElfFile::Tables tables_;
  std::uint16_t machine_;
  bool is_program_;
  GnuHeader gnu_;
  Pieces version_names_;
  Pieces definitions_;
  std::vector<VersionNeed> needs_;
};

}  // namespace cudamedic::formats
