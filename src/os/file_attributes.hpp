#pragma once

// Extended attributes, which hold a file's ACL and its security label too.

#include <map>
#include <optional>
#include <string>

namespace cudamedic {

using FileAttributes = std::map<std::string, std::string>;

// Those of an open file, less the ones that the kernel derives from its content. None, with errno
// set, when they cannot be read.
std::optional<FileAttributes> read_attributes(int file);

// Gives the file exactly these, and so takes away what it inherited from its folder. False, with
// errno set, when that fails.
bool write_attributes(int file, const FileAttributes& attributes);

}  // namespace cudamedic
