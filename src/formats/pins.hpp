#pragma once

// What a dependency file asks for, and pip's form of one.

#include "util/result.hpp"
#include "util/text.hpp"
#include "version/version.hpp"

namespace cudamedic::formats {

struct FileRequirement {
  std::string name;        // In PEP 503's form.
  std::string specifiers;  // PEP 440 clauses, without a local version.
  Version cuda;            // From a tag such as +cu111, or a conda build string.
  bool is_without_cuda = false;
  std::string marker;          // By PEP 508; says where the requirement applies.
  bool is_constraint = false;  // It counts only if something else asks for the package.
  std::string problem;         // Why its version could not be read.
  Strings extras;
  std::string label;     // The local version, such as "cu111".
  std::string location;  // The path or the address that it comes from, in place of an index.
  bool is_editable = false;
  std::string index;       // The one that has to serve it.
  Strings hashes;          // The SHA-256 of each file that is accepted.
  std::string conda_name;  // As conda spells it; empty for a requirement of pip's.
  std::string conda_build;
  std::string origin;  // The file that has it, from the project's folder.

  [[nodiscard]] bool is_conda() const { return !conda_name.empty(); }
  // By PEP 508.
  [[nodiscard]] std::string text() const;
};

using FileRequirements = std::vector<FileRequirement>;

// A reader stops after this many requirements and included files, far more than any real project.
inline constexpr std::size_t kMostPins = 20000;

struct IncludedPinFile {
  std::string path;
  bool holds_constraints = false;  // Named by -c, as opposed to -r.

  bool operator==(const IncludedPinFile&) const = default;
};

struct PinFile {
  FileRequirements pins;
  FileRequirements locked;     // The versions of a lock file. They ask for nothing by themselves.
  FileRequirements overrides;  // These replace what any package requires of that name.
  std::vector<IncludedPinFile> included;
  Strings indexes, find_links, channels;
  Version torch_cuda;  // The CUDA version of the PyTorch index that it names.
  bool has_index_without_cuda = false;
  int unread_lines = 0;  // Lines that are neither a requirement nor an option.

  [[nodiscard]] std::size_t entry_count() const {
    return pins.size() + locked.size() + included.size();
  }
  void add(PinFile other);
};

// Whether the text starts as a kind of file that is not pip's.
bool starts_as_other_project_file(std::string_view text);

// Also takes what `conda list` writes with --export or --explicit.
PinFile read_requirements_text(std::string_view text);
// Adds one line of such a file.
void add_pip_line(PinFile& file, std::string_view whole);
// Adds an index, or with `is_page` a page of links. PyTorch's own only tell which build is meant.
void add_package_place(PinFile& file, std::string_view address, bool is_page);
bool is_torch_index(std::string_view address);

}  // namespace cudamedic::formats
