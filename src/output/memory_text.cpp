

#include "output/findings_text.hpp"

namespace cudamedic::output {
namespace {

std::string sparkline(const MemoryUse& use, bool is_utf8) {
  constexpr std::array kBars = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  constexpr std::array kLetters = {"_", ".", ":", "-", "=", "+", "*", "#"};
  std::string line;
  for (const auto value : use.curve)
    line += (is_utf8 ? kBars : kLetters)
                .at(static_cast<std::size_t>((value * 7 + use.peak / 2) / use.peak));
  return line;
}

std::string duration_text(double seconds) {
  if (seconds < 120) return fmt::format("{:.{}f} s", seconds, seconds < 10 ? 1 : 0);
  return seconds < 7200 ? fmt::format("{:.0f} min", seconds / 60)
                        : fmt::format("{:.1f} h", seconds / 3600);
}

const char* end_of_growth(const MemoryUse& use) {
  if (use.total > 0 && (use.peak + use.others) * 10 >= use.total * 9)
    return "until the GPU was full";
  return use.has_stopped ? "and then it levelled off" : "and it had not stopped";
}

std::string shape_text(const MemoryUse& use) {
  switch (use.shape) {
    case MemoryUse::Shape::growing:
      return fmt::format("steady growth, by {} after its start, {}", size_text(use.growth),
                         end_of_growth(use));
    case MemoryUse::Shape::one_step:
      return fmt::format("one large step, of {} after {}", size_text(use.growth),
                         duration_text(use.step_at));
    case MemoryUse::Shape::level:
      return "level once it had started";
    default:
      return "too brief to tell";
  }
}

}  // namespace

void render_memory_use(Terminal& out, const MemoryUse& use, const Remedy& remedy, bool is_utf8) {
  const auto label = fmt::format("GPU {}", use.gpu);
  const auto of_total = use.total > 0 ? " of " + size_text(use.total) : "";
  out.blank_line();
  if (use.shape == MemoryUse::Shape::unused) {
    out.row(label,
            use.total == 0 ? "NVML reports no memory for it"
                           : "the command was not seen to use its memory; what docker or srun "
                             "starts counts as another process",
            kDetailIndent, Tone::strong);
  } else {
    out.row(label, sparkline(use, is_utf8), kDetailIndent, Tone::strong);
    auto peak =
        fmt::format("{}{}, in {}", size_text(use.peak), of_total, duration_text(use.seconds));
    if (use.is_estimated)
      peak += "; NVML hides the processes here, so this is all that was added since the start";
    out.row("  peak", peak, kDetailIndent);
    out.row("  shape", shape_text(use), kDetailIndent);
  }
  // Small amounts, such as a desktop's, are not reported.
  if (use.others > std::max(use.total, use.peak) / 10) {
    out.row("  others",
            fmt::format("another process held up to {}{}; wait for it, or pick a free GPU with "
                        "CUDA_VISIBLE_DEVICES",
                        size_text(use.others), of_total),
            kDetailIndent);
    out.command("nvidia-smi --query-compute-apps=pid,name,used_memory --format=csv", kDetailIndent);
  }
  if (!remedy.summary.empty()) render_details(out, {.remedy = remedy});
}

}  // namespace cudamedic::output
