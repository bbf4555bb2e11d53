#pragma once

// Source files as text: what kind each is, which of its bytes are code, and where additions go.

#include "util/text.hpp"

namespace cudamedic::porting {

// How the guard of a port's definitions starts.
inline constexpr std::string_view kGuardPrefix = "PORTED_";

// Which of c++, python, setup, cmake and make a file of this name may be.
Strings kinds_by_name(std::string_view path);
// The same, knowing its text: a Python file with compiler flags is part of the setup.
Strings kinds_of(std::string_view path, std::string_view text);

// `text` with spaces in the place of comments, and for c++ and python in the place of what string
// literals hold. Every byte keeps its offset.
std::string code_of(std::string_view text, std::string_view kind);

// Whether this offset of C++ code lies under an #if, other than the include guard.
bool is_conditional(std::string_view code, std::size_t offset);

// Whether it lies in the text of a #define.
bool is_in_macro(std::string_view code, std::size_t offset);

// The start of the first #include, if that is under no #if and before any code.
std::optional<std::size_t> first_plain_include(std::string_view code);

// The line that holds this offset.
std::string_view line_at(std::string_view text, std::size_t offset);

// What the #include lines of C++ code name.
Strings included_names(std::string_view code);

// `text` with those of the headers or import statements that it lacks, and with the definitions,
// before its first plain #include or else its first code. `guard` keeps the definitions from being
// compiled twice.
std::string with_preamble(const std::string& text, std::string_view kind, const Strings& includes,
                          const std::string& definitions, const std::string& guard);

// `addition` with the line ends that `text` has.
std::string with_line_ends_of(std::string_view text, const std::string& addition);

}  // namespace cudamedic::porting
