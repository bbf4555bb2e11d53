#include "formats/fields.hpp"

#include <climits>

namespace cudamedic::formats {
namespace {

// Calls `visit` with what precedes and what follows each `name` on its line, until it returns true.
template <typename Visit>
void each_mention(std::string_view text, std::string_view name, Visit visit) {
  for (auto at = text.find(name); at != std::string_view::npos;) {
    const auto start = at == 0 ? 0 : text.rfind('\n', at - 1) + 1;
    const auto end = text.find('\n', at);
    const auto line = text.substr(0, end);
    if (visit(line.substr(start, at - start), line.substr(at + name.size()))) return;
    at = text.find(name, end);
  }
}

std::string_view macro_text(std::string_view header, std::string_view name) {
  std::string_view value;
  each_mention(header, name, [&](std::string_view lead, std::string_view rest) {
    const bool defines = trim(lead).starts_with('#') && trim(lead, " \t#") == "define";
    if (!defines || rest.empty() || is_word_character(rest[0])) return false;
    value = trim(before(rest, "/"), " \t\r()");
    return true;
  });
  return value;
}

std::string python_literal(std::string_view text) {
  text = trim(text);
  if (text.starts_with('[')) return std::string(before(text.substr(1), "]"));
  if (text.starts_with('\'') || text.starts_with('"'))
    return std::string(before(text.substr(1), text.substr(0, 1)));
  return std::string(trim(text.substr(0, text.find_first_of(",)}#\n"))));
}

}  // namespace

Pieces field_values(std::string_view text, std::string_view name, char separator) {
  Pieces values;
  each_mention(text, name, [&](std::string_view lead, std::string_view rest) {
    rest = trim(rest);
    if (lead.empty() && rest.starts_with(separator)) values.push_back(trim(rest.substr(1)));
    return false;
  });
  return values;
}

std::string field(std::string_view text, std::string_view name, char separator) {
  const auto values = field_values(text, name, separator);
  return values.empty() ? "" : std::string(trim(values[0], "\"'"));
}

std::optional<int> macro_number(std::string_view header, std::string_view name) {
  for (int depth = 0; depth < 4 && !name.empty(); ++depth) {
    name = macro_text(header, name);
    const auto number = to_integer(name);
    if (number && *number >= 0 && *number <= INT_MAX) return static_cast<int>(*number);
  }
  return std::nullopt;
}

Version macro_version(std::string_view header, const Strings& names) {
  std::vector<int> parts;
  for (const auto& name : names) {
    const auto part = macro_number(header, name);
    if (!part) break;
    parts.push_back(*part);
  }
  return Version::of(parts);
}

std::optional<std::string> python_value(std::string_view source, std::string_view name) {
  std::optional<std::string> value;
  each_mention(source, name, [&](std::string_view lead, std::string_view rest) {
    rest = trim(rest);
    if (lead.empty() && (rest.starts_with('=') || rest.starts_with(':')) && contains(rest, "="))
      value = python_literal(after(rest, "="));
    return value.has_value();
  });
  if (value) return value;
  for (const std::string quote : {"'", "\""}) {
    const auto key = std::string(quote).append(name).append(quote);
    const auto rest = trim(after(source, key));
    const bool is_key = rest.starts_with(':') || contains(source, "(" + key + ",");
    if (is_key && !rest.empty()) return python_literal(rest.substr(1));
  }
  return std::nullopt;
}

Pieces quoted_strings(std::string_view source) {
  Pieces found;
  for (auto line : lines(source)) {
    for (auto open = line.find_first_of("'\""); open != std::string_view::npos;
         open = line.find_first_of("'\"")) {
      const auto close = line.find(line[open], open + 1);
      if (close == std::string_view::npos) break;
      found.push_back(line.substr(open + 1, close - open - 1));
      line.remove_prefix(close + 1);
    }
  }
  return found;
}

std::string expand_template(std::string_view value,
                            const std::map<std::string, std::string>& variables) {
  std::string result;
  for (auto at = value.find('$'); at != std::string_view::npos; at = value.find('$')) {
    result += value.substr(0, at);
    value.remove_prefix(at + 1);
    const std::size_t braces = value.starts_with('{') ? 1 : 0;
    auto end = braces;
    while (end < value.size() && is_word_character(value[end])) ++end;
    const auto found = variables.find(std::string(value.substr(braces, end - braces)));
    if (found != variables.end() && (braces == 0 || value.substr(end).starts_with('}'))) {
      result += found->second;
      value.remove_prefix(end + braces);
    } else {
      result += '$';
      if (value.starts_with('$')) value.remove_prefix(1);
    }
  }
  return result.append(value);
}

}  // namespace cudamedic::formats
