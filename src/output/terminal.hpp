#pragma once

#include <utility>

#include "util/text.hpp"

namespace cudamedic::output {

enum class Tone : std::uint8_t { plain, strong, faint, bad, doubtful, good };
// Whether renderers add what only --verbose shows.
enum class Detail : std::uint8_t { brief, full };

// Builds text for a terminal. It escapes control characters, removes credentials, and wraps lines.
class Terminal {
 public:
  // Paths below `home` are shown with a tilde, except in commands.
  Terminal(bool uses_colour, std::string home, Detail detail = Detail::full, std::size_t width = 80)
      : uses_colour_(uses_colour), home_(std::move(home)), detail_(detail), width_(width) {}

  [[nodiscard]] bool is_verbose() const { return detail_ == Detail::full; }

  // `lead`, then `text` wrapped to stand `indent` columns in. Only the lead takes the tone.
  void paragraph(std::string_view lead, std::string_view text, std::size_t indent,
                 Tone tone = Tone::plain);
  // The same, with each further line starting with `margin`.
  void hanging(std::string_view lead, std::string_view text, const std::string& margin,
               Tone tone = Tone::plain);
  // A paragraph with the lead padded to the indent.
  void row(std::string_view label, std::string_view text, std::size_t indent,
           Tone tone = Tone::faint);
  // A row for each text, with the label on the first only.
  void rows(std::string_view label, const Strings& texts, std::size_t indent,
            Tone tone = Tone::faint);
  // A paragraph that starts a section, or that states a verdict.
  void heading(std::string_view title, std::string_view text = "", Tone tone = Tone::strong) {
    paragraph(title, text, 0, tone);
  }
  // A remark such as "note: ...", in the colour of a warning.
  void remark(std::string_view lead, std::string_view text) {
    paragraph(lead, text, 2, Tone::doubtful);
  }
  // A shell line, wrapped only between words, so that it still runs when pasted.
  void command(std::string_view line, std::size_t indent);
  // Separates two blocks. It does nothing at the start, or after another blank line.
  void blank_line();

  // What has been written since the last call.
  std::string take_text() { return std::exchange(text_, ""); }

 private:
  [[nodiscard]] std::string toned(const std::string& text, Tone tone) const;
  [[nodiscard]] std::string shortened(std::string_view word) const;

  bool uses_colour_;
  std::string home_;
  Detail detail_;
  std::size_t width_;
  std::string text_;
  bool follows_text_ = false;  // The last line, taken or not, is not blank.
};

}  // namespace cudamedic::output
