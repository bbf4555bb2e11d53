#pragma once

#include <map>

#include "os/reader.hpp"

namespace cudamedic::porting {

// A source file, with the changes that have been made to it in memory.
class SourceFile {
 public:
  SourceFile(std::string_view path, std::string text, bool is_aside);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const Strings& kinds() const { return kinds_; }
  // Its code when read as this kind, as `code_of` gives it.
  [[nodiscard]] const std::string& code(const std::string& kind) const;
  [[nodiscard]] bool is_changed() const { return is_changed_; }
  // Whether it is an example or a test, or belongs to another project that came along.
  [[nodiscard]] bool is_aside() const { return is_aside_; }

  void change(std::string text);

 private:
  std::string text_;
  Strings kinds_;
  bool is_aside_;
  bool is_changed_ = false;
  mutable std::map<std::string, std::string> code_;
};

// By their paths below the source's top.
using Sources = std::map<std::string, SourceFile>;

// Reads the code and the build files below `top`, following no link. `within` is the package's
// place there, such as "/python", or empty.
Sources read_sources(os::Reader& reader, const std::string& top, const std::string& within);

// The build files and their helpers, less those set aside, as one text without comments.
std::string build_files_code(const Sources& sources);

bool compiles_with_torch(const Sources& sources);

// The files that a relative path may name, when the folder that it starts at is not known.
Strings paths_ending_in(const Sources& sources, std::string_view name);

}  // namespace cudamedic::porting
