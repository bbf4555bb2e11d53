#pragma once

#include "explain/symptom.hpp"
#include "util/byte_source.hpp"

namespace cudamedic::explain {

class Matcher;

// Reads a log once, in constant memory. Fails when it cannot be read, or is not text.
Result<LogReading> scan_log(ByteSource source, const Catalog& catalog);
// For one log after another: `matcher` keeps what it has compiled.
Result<LogReading> scan_log(ByteSource source, Matcher& matcher);

}  // namespace cudamedic::explain
