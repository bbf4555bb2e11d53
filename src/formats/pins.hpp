#pragma once

// The versions that pip's and conda's project files ask for.

#include <vector>

#include "util/result.hpp"
#include "version/version.hpp"

namespace cudamedic::formats {

struct FileRequirement {
  std::string name;        // In PEP 503's form.
  std::string specifiers;  // PEP 440 clauses.
  Version cuda;            // From a tag such as +cu111, or a conda build string.
  bool is_without_cuda = false;
  std::string marker;          // PEP 508's, which says where the pin applies.
  bool is_constraint = false;  // It counts only if something else asks for the package.
  std::string problem;         // Why its version could not be read.
};

// Far beyond any real project. A reader stops once it has more pins and included files than this.
inline constexpr std::size_t kMostPins = 20000;

struct IncludedPinFile {
  std::string path;
  bool holds_constraints = false;  // Named by -c, as opposed to -r.

  bool operator==(const IncludedPinFile&) const = default;
};

struct PinFile {
  std::vector<FileRequirement> pins;
  std::vector<IncludedPinFile> included;
  Version torch_cuda;  // Of the PyTorch index that it names.
  bool has_index_without_cuda = false;
  int unread_lines = 0;  // Lines that are neither a requirement nor an option.

  [[nodiscard]] std::size_t entry_count() const { return pins.size() + included.size(); }
};

// Whether it is a project's file of another kind than pip's or conda's, going by its name.
bool is_other_project_file(std::string_view name);
// The same, going by how its text starts.
bool starts_as_other_project_file(std::string_view text);

PinFile read_requirements_text(std::string_view text);
// Fails on YAML that has no list of dependencies.
Result<PinFile> read_environment_yaml(std::string_view text);

}  // namespace cudamedic::formats
