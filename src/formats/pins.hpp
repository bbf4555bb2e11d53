#pragma once

// The versions that pip's and conda's project files ask for.

#include "util/result.hpp"
#include "version/version.hpp"

namespace cudamedic::formats {

struct FileRequirement {
  std::string name;        // In PEP 503's form.
  std::string specifiers;  // PEP 440 clauses.
  Version cuda;            // From a tag such as +cu111, or a conda build string.
  bool is_without_cuda = false;
  std::string marker;          // By PEP 508; says where the requirement applies.
  bool is_constraint = false;  // It counts only if something else asks for the package.
  std::string problem;         // Why its version could not be read.
};

// A reader stops after this many requirements and included files, far more than any real project.
inline constexpr std::size_t kMostPins = 20000;

struct IncludedPinFile {
  std::string path;
  bool holds_constraints = false;  // Named by -c, as opposed to -r.

  bool operator==(const IncludedPinFile&) const = default;
};

struct PinFile {
  std::vector<FileRequirement> pins;
  std::vector<IncludedPinFile> included;
  Version torch_cuda;  // The CUDA version of the PyTorch index that it names.
  bool has_index_without_cuda = false;
  int unread_lines = 0;  // Lines that are neither a requirement nor an option.

  [[nodiscard]] std::size_t entry_count() const { return pins.size() + included.size(); }
};

// Whether the name belongs to a project file that is neither pip's nor conda's.
bool is_other_project_file(std::string_view name);
// The same, by the start of the file's text.
bool starts_as_other_project_file(std::string_view text);

PinFile read_requirements_text(std::string_view text);
// Fails on YAML that has no list of dependencies.
Result<PinFile> read_environment_yaml(std::string_view text);

}  // namespace cudamedic::formats
