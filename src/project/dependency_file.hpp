#pragma once

// One dependency file of any kind, with the files that it includes. Nothing is run to read it.

#include <map>

#include "formats/pins.hpp"
#include "model/resolution.hpp"
#include "os/reader.hpp"

namespace cudamedic::project {

// Reads the files of one project. In what it returns, paths are absolute, and each requirement has
// its origin.
class FileReader {
 public:
  // Origins are given from `folder`. `architecture` is the processor's.
  FileReader(os::Reader& reader, std::string folder, const std::string& architecture);

  // An error names the file at fault.
  Result<formats::PinFile> read(const std::string& path);
  // The same for what has been parsed from the file at `path` already.
  Result<formats::PinFile> complete(formats::PinFile file, const std::string& path);
  Result<std::string> text(const std::string& path);

  [[nodiscard]] std::string relative(const std::string& path) const;
  [[nodiscard]] const std::string& platform() const { return platform_; }  // As conda calls it.
  os::Reader& reader() { return *reader_; }

  Strings files_read;
  std::vector<LeftOut> left_out;

 private:
  Result<formats::PinFile> parse(const std::string& path);
  [[nodiscard]] std::string locate(const std::string& place, const std::string& from) const;
  void place_requirements(formats::PinFile& file, const std::string& path, bool are_constraints);

  os::Reader* reader_;
  std::string folder_, platform_;
};

// The value of a key of an INI file such as setup.cfg, as lines.
Strings ini_lines(std::string_view text, std::string_view section, std::string_view key);

bool is_lock_file(const std::string& path);
bool is_readme(const std::string& path);

}  // namespace cudamedic::project
