#pragma once

// Small text formats of names and values.

#include <map>

#include "util/text.hpp"
#include "version/version.hpp"

namespace cudamedic::formats {

// The values of the lines that read `name<separator>value`, trimmed. Serves /proc files,
// package metadata and pyvenv.cfg.
Pieces field_values(std::string_view text, std::string_view name, char separator = ':');
// The first of them, without surrounding quotes; empty when there is none.
std::string field(std::string_view text, std::string_view name, char separator = ':');

// The integer that a C header defines as `name`, through other macros if need be.
std::optional<int> macro_number(std::string_view header, std::string_view name);
// The version whose parts are the macros `names`; parts after the first may be absent.
Version macro_version(std::string_view header, const Strings& names);

// The literal that Python source assigns to `name` or pairs with it as a key, without quotes.
// A list comes back as its text between the brackets.
std::optional<std::string> python_value(std::string_view source, std::string_view name);

// The contents of each quoted string in `source` that stays on one line.
Pieces quoted_strings(std::string_view source);

// Replaces $NAME and ${NAME} as Python's string.Template does, and leaves unknown names alone.
std::string expand_template(std::string_view value,
                            const std::map<std::string, std::string>& variables);

}  // namespace cudamedic::formats
