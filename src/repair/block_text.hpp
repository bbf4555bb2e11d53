#pragma once

// A script with cudamedic's marked blocks in it.

#include "util/text.hpp"

namespace cudamedic::repair {

struct BlockLine {
  std::string text;
  std::string name;  // The variable, if the line replaces its whole value and so any earlier line.
};

// Every block of one file holds the same lines.
class BlockText {
 public:
  struct Line {
    std::string text;  // With its line end; empty for a block.
    int number = 0;    // In the file as it was read; zero for a block that is new.

    [[nodiscard]] bool is_block() const { return text.empty(); }
  };

  explicit BlockText(std::string_view text);

  // Each block counts as one line, here and in `outline`. Numbers start at one.
  [[nodiscard]] const std::vector<Line>& lines() const { return lines_; }
  [[nodiscard]] bool has_block() const;
  // Inserts before that line, or at the end for zero. False when a block is already there.
  bool insert_block(int line);
  void erase_block(int line);

  // The script with the line `stand_in` for each block.
  [[nodiscard]] std::string outline(std::string_view stand_in) const;
  // The script with `added` in each block, after the lines that those had.
  [[nodiscard]] std::string with(const std::vector<BlockLine>& added) const;

 private:
  std::vector<Line> lines_;
  Strings block_;
};

}  // namespace cudamedic::repair
