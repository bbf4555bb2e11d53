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

// The words of a shell line, with their quotes. A comment is part of the word before it.
Pieces shell_pieces(std::string_view line) {
  Pieces pieces;
  std::size_t start = 0;
  char quote = '\0';
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char letter = line[at];
    if (letter == '\\' && quote != '\'') {
      ++at;
    } else if (quote == '\0' && (letter == '\'' || letter == '"')) {
      quote = letter == '\'' && at > 0 && line[at - 1] == '$' ? '$' : letter;
    } else if (letter == (quote == '$' ? '\'' : quote)) {
      quote = '\0';
    } else if (letter == ' ' && quote == '\0') {
      if (line.starts_with('#') || trim(line.substr(at)).starts_with('#')) break;
      pieces.push_back(line.substr(start, at - start));
      start = at + 1;
    }
  }
  pieces.push_back(line.substr(start));
  return pieces;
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
  const auto shown = printable(redact::without_credentials(line));
  const auto pieces = shell_pieces(shown);
  std::string row;
  auto column = indent;
  const auto end_row = [&](const char* ending) {
    // A long word starts further left. One that is longer than a line is left to the terminal.
    row += ending;
    if (column + row.size() > width_) column = std::min<std::size_t>(column, 2);
    text_ += std::string(column, ' ') + toned(std::exchange(row, ""), Tone::good) + "\n";
    column = indent + 2;
  };
  for (const auto& piece : pieces) {
    const std::size_t ending = &piece == &pieces.back() ? 0 : 2;
    if (!row.empty() && column + row.size() + 1 + piece.size() + ending > width_) end_row(" \\");
    row.append(row.empty() ? "" : " ").append(piece);
  }
  end_row("");
  follows_text_ = true;
}

void Terminal::blank_line() {
  if (std::exchange(follows_text_, false)) text_ += '\n';
}

}  // namespace cudamedic::output
