#include "repair/block_text.hpp"

#include <fmt/format.h>

#include "util/ranges.hpp"

namespace cudamedic::repair {
namespace {

constexpr std::string_view kBlockStart = "# >>> cudamedic >>>";
constexpr std::string_view kBlockEnd = "# <<< cudamedic <<<";

}  // namespace

BlockText::BlockText(std::string_view text) {
  for (int number = 1; !text.empty(); ++number) {
    const auto line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    text.remove_prefix(line.size());
    const auto end = trim(line) == kBlockStart ? text.find(kBlockEnd) : std::string_view::npos;
    // A start marker without its end marker must not swallow the user's lines up to the next block.
    if (end == std::string_view::npos || contains(text.substr(0, end), kBlockStart)) {
      lines_.push_back({std::string(line), number});
      continue;
    }
    lines_.push_back({"", number++});
    Strings own;
    for (const auto inner : cudamedic::lines(text.substr(0, end))) {
      if (!trim(inner).empty() && !has(block_, inner)) own.emplace_back(inner);
      ++number;
    }
    append(block_, own);
    text = after(text.substr(end), "\n");
  }
}

bool BlockText::has_block() const { return any(lines_, &Line::is_block); }

bool BlockText::insert_block(int line) {
  const auto place = line == 0 ? lines_.end() : lines_.begin() + (line - 1);
  if (place != lines_.begin() && std::prev(place)->is_block()) return false;
  lines_.insert(place, Line());
  return true;
}

void BlockText::erase_block(int line) { lines_.erase(lines_.begin() + (line - 1)); }

std::string BlockText::outline(std::string_view stand_in) const {
  std::string text;
  for (const auto& line : lines_) {
    if (line.is_block() && !text.empty() && !text.ends_with('\n')) text += '\n';
    if (line.is_block()) text.append(stand_in) += '\n';
    text += line.text;
  }
  return text;
}

std::string BlockText::with(const std::vector<BlockLine>& added) const {
  auto block = block_;
  for (const auto& [line, name] : added) {
    // Of two lines that put a folder first, the later wins.
    std::erase(block, line);
    const Strings overridden = {"*export " + name + "=*",  "*unset " + name,
                                "*set -gx " + name + " *", "*set -e " + name,
                                "setenv " + name + " *",   "unsetenv " + name};
    std::erase_if(block, [&](const std::string& old) { return matches_any(old, overridden); });
    block.push_back(line);
  }
  return outline(fmt::format("{}\n{}\n{}", kBlockStart, join(block, "\n"), kBlockEnd));
}

}  // namespace cudamedic::repair
