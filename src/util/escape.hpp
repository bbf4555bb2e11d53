#pragma once

// Escaping, so that a terminal, a browser or a shell does not interpret untrusted text.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace cudamedic::inline util {

// `text` with control characters, direction overrides and invalid UTF-8 written as \xNN.
std::string printable(std::string_view text);

// The same for HTML and XML, in an element or an attribute.
std::string markup_text(std::string_view text);
// The same, with its line ends kept.
std::string markup_lines(std::string_view text);

// `text` as one word for a shell. Unprintable bytes use bash's and zsh's $'...' form.
std::string shell_word(std::string_view text);

// Each as one word, with spaces between.
std::string shell_words(const std::vector<std::string>& texts);
// The number of characters in printable text.
std::size_t display_width(std::string_view text);

// A C++ symbol as it reads in source; any other name unchanged.
std::string demangle(std::string_view symbol);

}  // namespace cudamedic::inline util
