#pragma once

#include "os/reader.hpp"

namespace cudamedic::probe {

// Tells which package of dpkg, rpm, conda or pip lists a file. Unlike `owner_of` it searches
// every list, so it reads each only once.
class FileOwners {
 public:
  explicit FileOwners(os::Reader& reader) : reader_(reader) {}

  // Empty when none lists the file.
  std::string package_of(const std::string& path);

 private:
  // With a line end before and after.
  const std::string& text_of(const std::string& list);
  std::string dpkg_package_of(const std::string& path);
  // The first of the lists that holds `entry`; empty when none does.
  std::string list_with(const std::string& folder, const std::string& pattern,
                        const std::string& entry);

  os::Reader& reader_;
  std::map<std::string, std::string> texts_;
};

}  // namespace cudamedic::probe
