#include "output/terminal.hpp"

#include <array>

#include "redact/redaction.hpp"
#include "util/escape.hpp"

namespace cudamedic::output {
namespace {

// How much of a word to keep on a line with `room` columns: up to a slash where there is one.
std::size_t split_point(std::string_view word, std::size_t room) {
  const auto slash = word.find_last_of("/:", room - 1);
  if (slash != std::string_view::npos && slash > room / 3) return slash + 1;
  while (room > 1 && (static_cast<unsigned char>(word[room]) & 0xC0U) == 0x80U) --room;
  return room;
}

struct ShellBreak {
  std::size_t at = 0;
  bool is_between_words = false;
  bool is_in_quotes = false;  // Single quotes, in which a backslash is only a backslash.
};

// The best place within `room` bytes to break a shell line; at zero when there is none.
ShellBreak shell_break(std::string_view line, std::size_t room) {
  ShellBreak best;
  char quote = '\0';
  for (std::size_t at = 0; at < std::min(room, line.size()); ++at) {
    const char letter = line[at];
    if (letter == '\\' && quote != '\'') {
      ++at;
    } else if (quote == '\0' && (letter == '\'' || letter == '"')) {
      quote = letter == '\'' && at > 0 && line[at - 1] == '$' ? '$' : letter;
    } else if (letter == (quote == '$' ? '\'' : quote)) {
      quote = '\0';
    } else if (letter == ' ' && quote == '\0') {
      best = {.at = at, .is_between_words = true};
    } else if (!best.is_between_words && quote != '$' && at > 1 &&
               (letter == '/' ||
                (is_word_character(letter) && (best.at == 0 || line[best.at] != '/')))) {
      best = {.at = at, .is_in_quotes = quote == '\''};
    }
  }
  return best;
}

}  // namespace

std::string Terminal::toned(const std::string& text, Tone tone) const {
  constexpr std::array kCodes = {"", "1", "2", "1;31", "1;33", "32"};
  if (!uses_colour_ || tone == Tone::plain || trim(text).empty()) return text;
  return std::string("\x1b[") + kCodes.at(static_cast<std::size_t>(tone)) + "m" + text + "\x1b[0m";
}

std::string Terminal::shortened(std::string_view word) const {
  if (home_.size() < 2 || !word.starts_with(home_ + "/")) return printable(word);
  return "~" + printable(word.substr(home_.size()));
}

void Terminal::paragraph(std::string_view lead, std::string_view text, std::size_t indent,
                         Tone tone) {
  hanging(lead, text, std::string(indent, ' '), tone);
}

void Terminal::hanging(std::string_view lead, std::string_view text, const std::string& margin,
                       Tone tone) {
  const auto indent = display_width(margin);
  const auto shown_lead = printable(redact::without_credentials(lead));
  const auto shown = redact::without_credentials(text);
  text_ += toned(shown_lead, tone);
  auto column = display_width(shown_lead);
  bool is_first = true;
  const auto next_line = [&] {
    while (text_.ends_with(' ')) text_.pop_back();
    text_ += "\n" + margin;
    column = indent;
    is_first = true;
  };
  for (const auto piece : words(shown, " ")) {
    auto word = shortened(piece);
    const bool fits_a_line = indent + display_width(word) <= width_;
    const bool fits_here = column + (is_first ? 0 : 1) + display_width(word) <= width_;
    if (!fits_here && column > indent && (fits_a_line || column > width_ / 2)) next_line();
    if (!is_first) {
      text_ += ' ';
      ++column;
    }
    while (column + display_width(word) > width_) {
      const auto kept = split_point(word, width_ - column);
      text_ += word.substr(0, kept);
      word.erase(0, kept);
      next_line();
    }
    text_ += word;
    column += display_width(word);
    is_first = false;
  }
  text_ += '\n';
  follows_text_ = column > 0;
}

void Terminal::row(std::string_view label, std::string_view text, std::size_t indent, Tone tone) {
  std::string lead(label);
  lead.resize(std::max(indent, lead.size() + 1), ' ');
  paragraph(lead, text, indent, tone);
}

void Terminal::rows(std::string_view label, const Strings& texts, std::size_t indent, Tone tone) {
  for (const auto& text : texts) row(&text == texts.data() ? label : "", text, indent, tone);
}

void Terminal::command(std::string_view line, std::size_t indent) {
  auto rest = printable(redact::without_credentials(line));
  auto column = indent;
  while (column + rest.size() > width_) {
    // A word that is longer than a line starts further left, and is cut only if it must be.
    const auto length = before(rest, " ").size() + 2;
    if (column > 2 && column + length > width_ && length + 2 <= width_) {
      column = 2;
      continue;
    }
    const auto cut = shell_break(rest, width_ - column - 2);
    if (cut.at == 0) break;
    std::string ending = cut.is_between_words ? " \\" : "\\";
    if (cut.is_in_quotes) ending = "'\\";
    text_ += std::string(column, ' ') + toned(rest.substr(0, cut.at) + ending, Tone::good) + "\n";
    rest = (cut.is_in_quotes ? "'" : "") + rest.substr(cut.at + (cut.is_between_words ? 1 : 0));
    column = cut.is_between_words ? indent + 2 : 0;
  }
  text_ += std::string(column, ' ') + toned(rest, Tone::good) + "\n";
  follows_text_ = true;
}

void Terminal::blank_line() {
  if (std::exchange(follows_text_, false)) text_ += '\n';
}

}  // namespace cudamedic::output
