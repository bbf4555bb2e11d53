#include "output/progress.hpp"

#include "util/escape.hpp"

namespace cudamedic::output {
namespace {

constexpr std::int64_t kBarWidth = 20;

std::string bar_line(const std::string& name, std::int64_t done, std::int64_t size,
                     std::string_view remark) {
  const auto filled = size <= 0 ? 0 : std::min(kBarWidth, done * kBarWidth / size);
  return fmt::format(
      "  {:<30.30} [{:<{}}] {}\n", printable(name),
      std::string(static_cast<std::size_t>(filled), '#'), kBarWidth,
      remark.empty() ? size_text(done) + (size > 0 ? " of " + size_text(size) : "") : remark);
}

}  // namespace

std::string BuildDisplay::frame(const BuildProgress& progress) {
  auto count = progress.total < 0 ? fmt::format("{}% done", progress.done)
                                  : fmt::format("{} of {} files", progress.done, progress.total);
  if (progress.total == 0) count = "compiling";
  const auto line = fmt::format("  {}, {} in use, {}:{:02}", count, size_text(progress.memory),
                                progress.seconds / 60, progress.seconds % 60);
  const auto& shown = is_terminal_ ? line : count;
  if (std::exchange(last_, shown) == shown || (!is_terminal_ && progress.total == 0)) return "";
  return is_terminal_ ? kEraseLine + line : line + "\n";
}

std::string ProgressDisplay::frame(const std::vector<ArtifactProgress>& artifacts) {
  using Stage = ArtifactProgress::Stage;
  std::string text = drawn_ == 0 ? "" : fmt::format("\x1b[{}A\x1b[J", drawn_);
  std::int64_t received = 0;
  std::int64_t size = 0;
  drawn_ = 0;
  for (const auto& artifact : artifacts) {
    received += artifact.received;
    size += std::max(artifact.size, artifact.received);
    const bool has_ended = artifact.stage == Stage::done && finished_.insert(artifact.name).second;
    if (has_ended && !is_terminal_)
      text +=
          fmt::format("  done {} ({})\n", printable(artifact.name), size_text(artifact.received));
    if (!is_terminal_ || artifact.stage == Stage::waiting || artifact.stage == Stage::done)
      continue;
    text += bar_line(artifact.name, artifact.received, artifact.size,
                     artifact.stage == Stage::unpacking ? "unpacking" : "");
    ++drawn_;
  }
  if (!is_terminal_ || artifacts.empty()) return text;
  ++drawn_;
  text += bar_line(fmt::format("{} of {} archives", finished_.size(), artifacts.size()), received,
                   size, "");
  // With wrapping off, a narrow terminal has as many lines to go back over as a wide one.
  return "\x1b[?7l" + text + "\x1b[?7h";
}

}  // namespace cudamedic::output
