#include "explain/explain.hpp"
#include "explain/log_text.hpp"
#include "explain/matcher.hpp"

namespace cudamedic::explain {
namespace {

// What stays in memory on each side of the stretch being searched, for a line's neighbours.
constexpr std::size_t kMargin = 8 * kLineReach;
constexpr std::size_t kLinesKept = 6;
constexpr std::size_t kMachineLinesKept = 40;
// A signature is no longer searched for after this many matches.
constexpr std::size_t kEnoughMatches = 200;
// One whose keys are in so many lines that it does not match rests, so that a log of distinct
// errors is read as fast as any other. All are tried again after each stretch, and on the log's
// end.
constexpr std::size_t kMostMisses = 400;
constexpr std::size_t kMissesAfterRest = 10;
constexpr std::size_t kStretch = 16U << 20U;
constexpr std::size_t kRecentLines = 1U << 14U;
constexpr std::size_t kMostLines = 2000;
constexpr std::size_t kWrappedLines = 4;
// An out-of-memory message lists every process on the GPU.
constexpr std::size_t kMemoryLines = 16;
constexpr std::size_t kParagraphLines = 24;
constexpr std::string_view kParagraphSignatures = "cmake-paragraph";

using Candidates = std::vector<std::size_t>;

class LogScanner {
 public:
  explicit LogScanner(Matcher& matcher) : matcher_(matcher), tallies_(matcher.size()) {}

  Result<LogReading> run(ByteSource source, const LogFollower& follower) && {
    LogText log(std::move(source));
    while (true) {
      const auto state = TRY(log.read(text_, follower.is_time_to_look));
      if (state == LogText::State::ended) return std::move(*this).finish();
      if (text_.size() >= from_ + 2 * kMargin) scan_all_but_margin();
      // A copy reads the last lines, so that the answer does not depend on when the writer paused.
      if (state == LogText::State::paused) follower.on_reading(LogScanner(*this).finish());
    }
  }

 private:
  struct Tally {
    std::size_t matches = 0;
    std::size_t misses = 0;
    std::vector<std::size_t> kept;  // A hash of the symptoms of each line that is kept.
  };

  void scan_all_but_margin() {
    const auto to = offset_of(line_around(text_, text_.size() - kMargin));
    scan(from_, to);
    count_up_to(to);
    const auto dropped = to - std::min(to, kMargin);
    text_.erase(0, dropped);
    counted_ = from_ = to - dropped;
    since_rest_ += dropped;
    if (since_rest_ < kStretch) return;
    since_rest_ = 0;
    for (auto& tally : tallies_) {
      is_index_stale_ = is_index_stale_ || tally.misses >= most_misses_;
      tally.misses = std::min(tally.misses, most_misses_ - kMissesAfterRest);
    }
  }

  LogReading finish() && {
    // The failure is most often in the last lines, where no signature rests.
    const auto last = std::max(
        from_, offset_of(line_around(text_, text_.size() - std::min(text_.size(), kMargin))));
    scan(from_, last);
    is_index_stale_ = is_index_stale_ || wanted_keys_.has_value();
    most_misses_ = SIZE_MAX;
    scan(last, text_.size());
    count_up_to(text_.size());
    reading_.line_count += text_.size() < 2 || text_.ends_with('\n') ? 0 : 1;
    --reading_.line_count;
    return std::move(reading_);
  }

  [[nodiscard]] std::size_t offset_of(std::string_view line) const {
    return static_cast<std::size_t>(line.data() - text_.data());
  }

  void count_up_to(std::size_t at) {
    if (at <= counted_) return;
    reading_.line_count +=
        count_line_feeds(std::string_view(text_).substr(counted_, at - counted_));
    counted_ = at;
  }

  void scan(std::size_t from, std::size_t to) {
    if (std::exchange(is_index_stale_, false))
      wanted_keys_ = matcher_.keys_of([&](std::size_t index) { return is_wanted(index); });
    const auto hits = (wanted_keys_ ? *wanted_keys_ : matcher_.keys()).find(text_, from, to);
    Candidates candidates;
    for (auto hit = hits.begin(); hit != hits.end();) {
      const auto at = hit->at;
      const auto line = line_around(text_, at);
      const auto end = std::min(offset_of(line) + line.size(), at + kLineReach / 2);
      candidates.clear();
      for (; hit != hits.end() && hit->at <= end; ++hit) {
        if (is_wanted(hit->signature)) add_once(candidates, hit->signature);
      }
      if (candidates.empty()) continue;
      if (is_repeated(line, candidates)) {
        for (const auto index : candidates) {
          if (!tallies_[index].kept.empty()) count_match(index);
        }
        continue;
      }
      count_up_to(at);
      read_line(line, candidates);
    }
  }

  [[nodiscard]] bool is_wanted(std::size_t index) const {
    return tallies_[index].matches < kEnoughMatches && tallies_[index].misses < most_misses_;
  }

  void count_match(std::size_t index) {
    if (++tallies_[index].matches == kEnoughMatches) is_index_stale_ = true;
  }

  void count_miss(std::size_t index) {
    if (++tallies_[index].misses == most_misses_) is_index_stale_ = true;
  }

  bool opens_paragraph(std::size_t index) {
    return matcher_.signature(index).name.starts_with(kParagraphSignatures);
  }

  // Whether this line has been read before, with the same text after it where that matters.
  bool is_repeated(std::string_view line, const Candidates& candidates) {
    if (any(candidates,
            [&](std::size_t index) { return !matcher_.signature(index).cures.empty(); }))
      return false;
    const bool goes_on = any(candidates, [&](std::size_t index) {
      return matcher_.signature(index).wraps || opens_paragraph(index);
    });
    const auto hash = std::hash<std::string_view>()(std::string_view(text_).substr(
        offset_of(line), line.size() + (goes_on ? kLineReach / 2 : 0)));
    return std::exchange(recent_lines_[hash % recent_lines_.size()], hash) == hash;
  }

  void read_line(std::string_view line, const Candidates& candidates) {
    const auto message = message_of(line);
    if (is_quoted_source(message) || is_underlined(text_, line)) {
      for (const auto index : candidates) count_miss(index);
      return;
    }
    Passage passage{.text = message, .line_end = message.size()};
    if (any(candidates, [&](std::size_t index) { return matcher_.signature(index).wraps; })) {
      passage.text = message_before(text_, line) + " ";
      passage.line_start = passage.text.size();
      passage.line_end += passage.line_start;
      const bool is_long = any(candidates, [&](std::size_t index) {
        return matcher_.signature(index).reading == Reading::memory;
      });
      passage.text +=
          message + " " +
          join(messages_after(text_, line, is_long ? kMemoryLines : kWrappedLines), " ");
    }
    read_passage(passage, candidates);
    if (any(candidates, [&](std::size_t index) { return opens_paragraph(index); }))
      read_paragraph(line, message);
  }

  // CMake wraps its messages anywhere, even inside a key.
  void read_paragraph(std::string_view line, std::string text) {
    for (const auto& next : paragraph_after(text_, line, kParagraphLines)) {
      if (matches_any(next, {"-- *", "CMake Error*", "CMake Warning*", "Call Stack*"})) break;
      if (!next.empty()) text += " " + next;
    }
    read_passage({.text = text, .line_end = text.size()}, matcher_.candidates(text));
  }

  void read_passage(const Passage& passage, const Candidates& candidates) {
    std::map<std::size_t, Symptom> found;
    for (const auto index : candidates) {
      if (auto symptom = matcher_.match(index, passage)) {
        found.emplace(index, std::move(*symptom));
      } else {
        count_miss(index);
      }
    }
    if (found.empty()) return;
    // Signatures that are no longer searched for may still be the best match for this line.
    for (const auto index : matcher_.candidates(passage.line())) {
      if (has(candidates, index)) continue;
      if (auto symptom = matcher_.match(index, passage)) found.emplace(index, std::move(*symptom));
    }
    for (const auto& [index, symptom] : found) {
      if (!matcher_.signature(index).cures.empty()) drop_cured(index, symptom.fact("package"));
    }
    keep(found);
  }

  // A cure that names a package is for that one alone. An error that comes again is read as new.
  void drop_cured(std::size_t cure, const std::string& package) {
    Strings names;
    std::erase_if(reading_.lines, [&](const std::vector<Symptom>& line) {
      const auto is_about_it = [&](const Symptom& item) { return item.fact("package") == package; };
      if ((!package.empty() && !any(line, is_about_it)) || !matcher_.cures(cure, line[0].line))
        return false;
      for (const auto& symptom : line) add_once(names, symptom.signature);
      if (reading_.cured.empty()) reading_.cured.push_back(line[0].line);
      return true;
    });
    if (names.empty()) return;
    for (std::size_t index = 0; index < tallies_.size(); ++index) {
      if (!tallies_[index].kept.empty() && has(names, matcher_.signature(index).name))
        tallies_[index] = {};
    }
    std::ranges::fill(recent_lines_, 0);
    is_index_stale_ = true;
  }

  void keep(std::map<std::size_t, Symptom>& found) {
    std::string said;
    bool is_silenced = false;
    for (const auto& [index, symptom] : found) {
      said +=
          symptom.signature + (symptom.rank == Rank::unknown ? symptom.line.text : symptom.message);
      for (const auto& [name, value] : symptom.facts) said += value;
      is_silenced = is_silenced || symptom.rank <= Rank::warning;
    }
    const auto hash = std::hash<std::string>()(said);
    bool is_new = false;
    std::vector<Symptom> symptoms;
    for (auto& [index, symptom] : found) {
      symptom.line.number = reading_.line_count;
      // A harmless line must not use up the quota of a signature for real failures.
      const bool counts = !is_silenced || symptom.rank <= Rank::warning;
      const bool is_declined = symptom.rank == Rank::unknown && symptom.has_reader;
      auto& tally = is_declined ? declined_ : tallies_[index];
      if (tallies_[index].kept.empty()) add_once(reading_.matched, matcher_.signature(index).name);
      if (counts && !is_declined && matcher_.signature(index).cures.empty()) {
        count_match(index);
      } else {
        count_miss(index);
      }
      const auto most = symptom.rank == Rank::machine ? kMachineLinesKept : kLinesKept;
      if (counts && tally.kept.size() < most && !has(tally.kept, hash)) {
        tally.kept.push_back(hash);
        is_new = true;
      }
      symptoms.push_back(std::move(symptom));
    }
    if (is_new && reading_.lines.size() < kMostLines) reading_.lines.push_back(std::move(symptoms));
  }

  Matcher& matcher_;
  std::vector<Tally> tallies_;
  std::optional<KeyIndex> wanted_keys_;
  bool is_index_stale_ = false;
  std::vector<std::size_t> recent_lines_ = std::vector<std::size_t>(kRecentLines);
  Tally declined_;  // The lines that a reader could not interpret.
  // It starts with a line end, for the keys that ask for the start of a line.
  std::string text_ = "\n";
  std::size_t from_ = 0;  // Where the text that has not been searched starts.
  std::size_t counted_ = 0;
  std::size_t since_rest_ = 0;
  std::size_t most_misses_ = kMostMisses;
  LogReading reading_;
};

}  // namespace

Result<LogReading> scan_log(ByteSource source, Matcher& matcher) {
  return LogScanner(matcher).run(std::move(source), {});
}

Result<LogReading> scan_log(ByteSource source, const Catalog& catalog,
                            const LogFollower& follower) {
  Matcher matcher(catalog);
  return LogScanner(matcher).run(std::move(source), follower);
}

}  // namespace cudamedic::explain
