#include "formats/unit_file.hpp"

namespace cudamedic::formats {
namespace {

// Each assignment with its section's name. Continued lines are joined, and numbered by the first.
std::vector<std::pair<std::string, UnitSetting>> assignments_in(std::string_view file,
                                                                std::string_view joint) {
  std::vector<std::pair<std::string, UnitSetting>> found;
  std::string section;
  std::string whole;
  int number = 0;
  int first = 0;
  const auto text = std::string(file) + "\n\n";
  for (const auto raw : lines(text)) {
    ++number;
    const auto line = trim(raw);
    if (line.starts_with('#') || line.starts_with(';')) continue;
    if (whole.empty()) first = number;
    whole += line;
    if (whole.ends_with('\\')) {
      whole.replace(whole.size() - 1, 1, joint);
      continue;
    }
    if (whole.starts_with('[')) {
      section = whole;
    } else if (contains(whole, "=")) {
      found.push_back(
          {section,
           {std::string(trim(before(whole, "="))), std::string(trim(after(whole, "="))), first}});
    }
    whole.clear();
  }
  return found;
}

}  // namespace

std::vector<UnitSetting> read_unit_section(std::string_view text, std::string_view heading) {
  std::vector<UnitSetting> settings;
  for (auto& [section, setting] : assignments_in(text, " ")) {
    if (section == heading) settings.push_back(std::move(setting));
  }
  return settings;
}

std::vector<UnitSetting> read_environment_file(std::string_view text) {
  std::vector<UnitSetting> settings;
  for (auto& [section, setting] : assignments_in(text, "")) {
    if (matches_any(setting.value, {"\"*", "'*"}))
      setting.value = join(unit_words(setting.value), " ");
    // systemd ignores `export NAME=...`.
    if (!contains(setting.name, " ")) settings.push_back(std::move(setting));
  }
  return settings;
}

Strings unit_words(std::string_view value) {
  Strings found;
  char quote = '\0';
  bool is_in_word = false;
  for (std::size_t at = 0; at < value.size(); ++at) {
    char letter = value[at];
    if (quote == '\0' && (letter == ' ' || letter == '\t')) {
      is_in_word = false;
      continue;
    }
    if (!is_in_word) found.emplace_back();
    is_in_word = true;
    if (letter == quote || (quote == '\0' && (letter == '"' || letter == '\''))) {
      quote = letter == quote ? '\0' : letter;
      continue;
    }
    if (letter == '\\' && at + 1 < value.size()) letter = value[++at] == 'n' ? '\n' : value[at];
    found.back() += letter;
  }
  return found;
}

std::string unit_word(std::string_view text) {
  auto safe = replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\"");
  return "\"" + replace_all(replace_all(safe, "\n", "\\n"), "\r", "\\r") + "\"";
}

}  // namespace cudamedic::formats
