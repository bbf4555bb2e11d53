#pragma once

// Lines of a log, as signatures see them.

#include "util/text.hpp"

namespace cudamedic::explain {

// How much of an endless line is read on each side of a key.
inline constexpr std::size_t kLineReach = 2048;

// The line of `text` that holds the offset `at`. A carriage return ends a line too.
std::string_view line_around(std::string_view text, std::size_t at);

// The message of a line: without what CI, Docker, journald or MPI put before it, and with single
// spaces.
std::string message_of(std::string_view line);

// Whether a message is source code that a compiler or a traceback shows. An #error is not.
bool is_quoted_source(std::string_view message);

// The message of the line before `line`, and those of up to `count` lines after it.
std::string message_before(std::string_view text, std::string_view line);
Strings messages_after(std::string_view text, std::string_view line, std::size_t count);
// The same for the heading of a CMake message, as far as they are indented below it.
Strings paragraph_after(std::string_view text, std::string_view line, std::size_t count);

}  // namespace cudamedic::explain
