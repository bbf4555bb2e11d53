#pragma once

#include "redact/credentials.hpp"
#include "util/text.hpp"

namespace cudamedic::redact {

// The parts of `text` that look like keys by themselves. Hashes, symbols and versions do not.
Pieces find_credential_shapes(std::string_view text, WhenInDoubt doubt);

}  // namespace cudamedic::redact
