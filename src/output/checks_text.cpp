
#include <cmath>

#include "output/findings_text.hpp"

namespace cudamedic::output {
namespace {

constexpr std::size_t kStatusWidth = 9;

void render_digit(Terminal& out, const Check& check) {
  constexpr std::size_t kSide = 12;
  if (check.pixels.size() != kSide * kSide || check.scores.size() != 10) return;
  const double best = std::ranges::max(check.scores);
  double total = 0;
  for (const double score : check.scores) total += std::exp(score - best);
  out.blank_line();
  for (std::size_t y = 0; y < kSide; ++y) {
    std::string row(kStatusWidth, ' ');
    for (std::size_t x = 0; x < kSide; ++x) {
      const auto ink = std::clamp(std::lround(check.pixels[y * kSide + x] * 4), 0L, 4L);
      row.append(2, std::string_view(" .+*#")[static_cast<std::size_t>(ink)]);
    }
    if (y == 0) row += "  as " + check.title + " sees it";
    if (y > 0 && y <= check.scores.size()) {
      const double share = std::exp(check.scores[y - 1] - best) / total;
      row += fmt::format("  {} {:5.1f}% {:#<{}}", y - 1, share * 100, "", std::lround(share * 30));
    }
    out.paragraph(row.substr(0, row.find_last_not_of(' ') + 1), "", 0);
  }
}

// Checks that were skipped for a reason that many share are summarised in one row.
bool is_folded(const Check& check) {
  return !check.has_failed() && (check.lacks_gpu || check.is_absent);
}

void render_rows(Terminal& out, std::vector<Check> checks) {
  const auto is_only_named = [&](const Check& check) {
    return check.has_passed() && !out.is_verbose();
  };
  Strings passed;
  for (const auto& check : checks) {
    if (is_only_named(check)) passed.push_back(check.id());
  }
  std::erase_if(checks, is_only_named);
  if (!passed.empty())
    out.row("passed", join(passed, ", ") + "; --verbose shows how", kStatusWidth, Tone::good);
  std::size_t width = 0;
  for (const auto& check : checks) {
    if (!is_folded(check)) width = std::max(width, check.id().size() + 2);
  }
  Strings absent;
  Strings idle;
  std::string why_idle;
  for (const auto& check : checks) {
    const bool is_failed_suite = any(checks, [&](const Check& other) {
      return other.suite == check.suite && other.has_failed();
    });
    if (check.is_absent && !is_failed_suite) add_once(absent, check.title);
    if (check.lacks_gpu) idle.push_back(check.id());
    if (check.lacks_gpu) why_idle = check.detail;
    if (is_folded(check)) continue;
    const auto usual = check.has_failed() ? Tone::bad : Tone::doubtful;
    out.row(fmt::format("{:{}}{}", check.status_name(), kStatusWidth, check.id()), check.detail,
            kStatusWidth + width, check.has_passed() ? Tone::good : usual);
  }
  if (!idle.empty())
    out.row("skipped", join(idle, ", ") + ": " + why_idle, kStatusWidth, Tone::doubtful);
  if (!absent.empty()) out.row("absent", join(absent, ", "), kStatusWidth);
}

void render_causes(Terminal& out, const std::vector<Check>& checks) {
  Sentences shown;
  for (const auto& check : checks) {
    for (const auto& finding : check.findings) {
      if (!has(shown, finding.message)) render_finding(out, finding);
      shown.push_back(finding.message);
    }
    auto printed = words(check.output, "\r\n");
    std::erase_if(printed, [](std::string_view line) { return line.starts_with("failed: "); });
    if (!check.has_failed() || !check.findings.empty()) continue;
    if (check.fault == "wrong-numbers") {
      out.blank_line();
      out.paragraph(
          "Do not trust this GPU's results. ",
          "Look for Xid lines in `dmesg`, and for errors in `nvidia-smi -q -d ECC`; if only "
          "one library is wrong, install that again.",
          2, Tone::bad);
    } else if (printed.size() > 1) {
      out.blank_line();
      out.paragraph("", "The last lines of " + check.id() + ":", 0);
      for (auto line = printed.size() - std::min<std::size_t>(printed.size(), 8);
           line < printed.size(); ++line)
        out.paragraph("  ", printed[line].substr(0, 400), 4);
    }
  }
}

void render_verdict(Terminal& out, const std::vector<Check>& checks) {
  const auto passed = std::ranges::count_if(checks, &Check::has_passed);
  const auto skipped = std::ranges::count_if(checks, [](const Check& check) {
    return check.status == Check::Status::skipped && !check.is_absent;
  });
  const auto* broken = first_where(checks, &Check::has_failed);
  const bool has_run =
      any(checks, [](const Check& check) { return check.needs_gpu() && check.has_passed(); });
  const auto counts = fmt::format("{} passed, {} failed, {} skipped.", passed,
                                  std::ranges::count_if(checks, &Check::has_failed), skipped);
  out.blank_line();
  if (broken != nullptr) {
    out.paragraph("The stack breaks at " + broken->id() + ". ", counts, 2, Tone::bad);
  } else if (passed == 0) {
    out.remark("Nothing could be checked. ", "`cudamedic list` shows what is installed.");
  } else {
    out.paragraph(has_run ? "It works on the GPU. " : "Nothing has run on a GPU. ", counts, 2,
                  has_run ? Tone::good : Tone::strong);
  }
}

}  // namespace

void render_verification(Terminal& out, const Verification& verification) {
  const auto& [gpus, checks] = verification;
  render_verdict(out, checks);
  out.blank_line();
  for (std::size_t index = 0; index < gpus.size(); ++index) {
    const auto& [name, sm, memory] = gpus[index];
    out.row(fmt::format("GPU {}", index),
            fmt::format("{} (sm_{}, {})", name, sm, size_text(memory)), kStatusWidth, Tone::strong);
  }
  out.blank_line();
  render_rows(out, checks);
  const auto seeing = std::ranges::find_if(
      checks.rbegin(), checks.rend(), [](const Check& check) { return !check.pixels.empty(); });
  if (seeing != checks.rend() && out.is_verbose()) render_digit(out, *seeing);
  render_causes(out, checks);
}

}  // namespace cudamedic::output
