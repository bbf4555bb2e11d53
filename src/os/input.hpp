#pragma once

#include "util/byte_source.hpp"

namespace cudamedic::os {

// A file or pipe of this machine, or standard input for "-". gzip is unpacked. Truncated gzip data
// is an error, unless `is_cut` is given: then that is set, and the data is read as far as it goes.
Result<ByteSource> open_input(const std::string& path, bool* is_cut = nullptr);

// Its text, as UTF-8. Reading stops once it is longer than `limit`, which the caller can then tell.
Result<std::string> read_input(const std::string& path, std::size_t limit);

}  // namespace cudamedic::os
