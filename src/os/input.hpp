#pragma once

#include <string>

#include "util/byte_source.hpp"

namespace cudamedic {

// A file or pipe of this machine, or standard input for "-". gzip is undone. An archive that is cut
// short is an error, unless there is an `is_cut` to say so in: then it gives what it holds.
Result<ByteSource> open_input(const std::string& path, bool* is_cut = nullptr);

// Its text. Reading stops once that is longer than `limit`, which the caller can then tell.
Result<std::string> read_input(const std::string& path, std::size_t limit);

}  // namespace cudamedic
