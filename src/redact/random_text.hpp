#pragma once

#include <string_view>

namespace cudamedic::redact {

// Whether letters and digits look drawn at random, as a key's are, and not like a name's words.
// `least` is the share of neighbouring characters that has to be odd for a name.
bool looks_random(std::string_view text, double least);

// Whether it is all hexadecimal digits, with both letters and numerals among them.
bool is_hexadecimal(std::string_view text);

}  // namespace cudamedic::redact
