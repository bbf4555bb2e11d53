#include "explain/matcher.hpp"

#include "redact/redaction.hpp"
#include "util/escape.hpp"

namespace cudamedic::explain {
namespace {

constexpr std::size_t kLongestQuote = 400;
constexpr std::size_t kLongestFact = 1024;

enum class Quoting : std::uint8_t { none, shell };

// `text` with its {facts} filled in, and whether all were there.
std::pair<std::string, bool> with_facts(std::string_view text, const Facts& facts,
                                        Quoting quoting = Quoting::none) {
  static const Pattern placeholder(R"(\{(?P<name>[a-z][a-z0-9_]*)\})");
  std::string filled;
  bool is_whole = true;
  while (const auto match = placeholder.find(text)) {
    filled += text.substr(0, match->start);
    const auto fact = facts.find(match->facts.at("name"));
    is_whole = is_whole && fact != facts.end();
    const auto value = fact == facts.end() ? "?" : fact->second;
    filled += quoting == Quoting::shell ? shell_word(value) : value;
    text.remove_prefix(match->end);
  }
  return {filled.append(text), is_whole};
}

std::string filled_text(std::string_view text, const Facts& facts) {
  std::string filled;
  for (; contains(text, "[["); text = after(text, "]]")) {
    filled += with_facts(before(text, "[["), facts).first;
    text = after(text, "[[");
    const auto [part, is_whole] = with_facts(before(text, "]]"), facts);
    if (is_whole) filled += part;
  }
  return filled + with_facts(text, facts).first;
}

// Empty when a fact is missing.
std::string filled_command(std::string_view command, const Facts& facts) {
  const auto [filled, is_whole] = with_facts(command, facts, Quoting::shell);
  return is_whole ? filled : "";
}

// The line, or as much of it as fits around the match.
std::string quote_match(const Passage& passage, const Pattern::Match& match) {
  const auto first = std::min(passage.line_start, match.start);
  const auto text =
      std::string_view(passage.text).substr(first, std::max(passage.line_end, match.end) - first);
  if (text.size() <= kLongestQuote) return std::string(text);
  const auto start = match.start - first - std::min(match.start - first, kLongestQuote / 4);
  return fmt::format("{}{}{}", start > 0 ? "..." : "", text.substr(start, kLongestQuote),
                     start + kLongestQuote < text.size() ? "..." : "");
}

// The match, extended to whole words. A generic error marker includes the start of its message.
std::string excerpt_of(const Passage& passage, const Pattern::Match& match, Rank rank) {
  constexpr std::size_t kLeadKept = 48;
  constexpr std::size_t kMessageKept = 200;
  const std::string_view text = passage.text;
  const auto first = std::min(passage.line_start, match.start);
  const auto last = std::max(passage.line_end, match.end);
  const auto start =
      match.start - first <= kLeadKept ? first : std::max(first, text.rfind(' ', match.start) + 1);
  const auto wanted =
      rank >= Rank::consequence ? std::max(match.end, start + kMessageKept) : match.end;
  const auto end = std::min({last, text.find(' ', wanted - 1), start + kLongestQuote});
  return fmt::format("{}{}{}", start > first ? "..." : "", text.substr(start, end - start),
                     end < last ? "..." : "");
}

Passage redacted(const Passage& passage) {
  const std::string_view text = passage.text;
  Passage clean{redact::without_credentials(text.substr(0, passage.line_start))};
  clean.line_start = clean.text.size();
  clean.text += redact::without_credentials(passage.line());
  clean.line_end = clean.text.size();
  clean.text += redact::without_credentials(text.substr(passage.line_end));
  return clean;
}

Symptom symptom_of(const Signature& signature, Facts facts) {
  std::erase_if(facts, [](const auto& fact) { return fact.second.size() > kLongestFact; });
  Symptom symptom{.signature = signature.name,
                  .rank = signature.rank,
                  .with = signature.with,
                  .without = signature.without,
                  .has_reader = signature.reading != Reading::plain,
                  .causes = signature.causes,
                  .message = filled_text(signature.message, facts),
                  .remedy = {filled_text(signature.remedy.summary, facts)},
                  .framework = signature.framework,
                  .tools = signature.tools,
                  .separate = filled_command(signature.separate, facts)};
  for (const auto& command : signature.remedy.commands)
    symptom.remedy.commands.push_back(
        ShellLine(filled_command(command.text, facts)).with_side_effect(command.side_effect));
  std::erase(symptom.remedy.commands, "");
  symptom.facts = std::move(facts);
  return symptom;
}

}  // namespace

Matcher::Matcher(const Catalog& catalog)
    : catalog_(catalog),
      texts_(catalog.signatures()),
      keys_(keys_of([](std::size_t) { return true; })),
      compiled_(texts_.size()) {}

KeyIndex Matcher::keys_of(const std::function<bool(std::size_t)>& test) const {
  std::vector<Strings> keys(texts_.size());
  for (std::size_t index = 0; index < keys.size(); ++index) {
    if (test(index)) keys[index] = texts_[index].keys;
  }
  return KeyIndex(keys);
}

std::vector<std::size_t> Matcher::candidates(std::string_view text) const {
  std::vector<std::size_t> found;
  for (const auto& hit : keys_.find(text, 0, text.size())) add_once(found, hit.signature);
  std::ranges::sort(found);
  return found;
}

const Matcher::Compiled& Matcher::compiled(std::size_t index) {
  auto& slot = compiled_[index];
  if (slot) return *slot;
  const auto signature = texts_[index].parse();
  try {
    for (const auto& cause : signature.causes) {
      if (catalog_.page(cause) == nullptr) throw DataError("no finding is called " + cause);
    }
    slot = std::make_unique<Compiled>(Compiled{signature, Pattern(signature.pattern)});
    if (!signature.unless.empty()) slot->unless.emplace(signature.unless);
  } catch (const DataError& error) {
    throw DataError(fmt::format("{} ({}): {}", texts_[index].origin, signature.name, error.what()));
  }
  return *slot;
}

std::optional<Symptom> Matcher::match_text(std::size_t index, const Passage& passage) {
  const auto& [signature, pattern, unless] = compiled(index);
  const auto text = signature.wraps ? std::string_view(passage.text) : passage.line();
  auto match = pattern.occurs_in(text) ? pattern.find(text) : std::nullopt;
  auto offset = signature.wraps ? 0 : passage.line_start;
  if (match && match->end + offset <= passage.line_start) {
    offset = passage.line_start;
    match = pattern.find(text.substr(offset));
  }
  if (!match || match->start + offset >= passage.line_end) return std::nullopt;
  if (unless && unless->occurs_in(passage.line())) return std::nullopt;
  match->start += offset;
  match->end += offset;
  auto symptom = symptom_of(signature, match->facts);
  symptom.line.text = quote_match(passage, *match);
  symptom.line.excerpt = excerpt_of(passage, *match, signature.rank);
  return symptom;
}

std::optional<Symptom> Matcher::match_status(const Symptom& numbered) {
  const auto name = status_name(numbered.facts, catalog_);
  std::optional<Symptom> best;
  for (const auto index : candidates(name)) {
    auto named = match_text(index, {.text = name, .line_end = name.size()});
    if (!named || named->causes.empty() || !named->with.empty()) continue;
    if (!best || named->rank < best->rank) best = std::move(named);
  }
  if (!best) return std::nullopt;
  best->line = numbered.line;
  best->has_reader = true;
  // Prefer any text next to the number, since the numbers changed in CUDA 10.1.
  best->rank = std::max(best->rank, numbered.rank);
  best->facts.insert(numbered.facts.begin(), numbered.facts.end());
  best->facts["status"] = name;
  best->evidence.push_back("that number stands for " + name);
  return best;
}

std::optional<Symptom> Matcher::match(std::size_t index, const Passage& passage) {
  auto symptom = match_text(index, passage);
  if (!symptom) return std::nullopt;
  // Redact before quoting: truncation could remove what identifies a credential.
  if (const auto clean = redacted(passage); clean.text != passage.text) {
    auto again = match_text(index, clean);
    if (!again) symptom->line.text = symptom->line.excerpt = clean.line().substr(0, kLongestQuote);
    if (again) symptom = std::move(again);
  }
  const auto reading = signature(index).reading;
  if (reading == Reading::status) return match_status(*symptom);
  if (reading == Reading::api && !read_changed_api(*symptom, catalog_)) return std::nullopt;
  if (reading == Reading::symbol) read_undefined_symbol(*symptom, catalog_);
  if (reading == Reading::memory)
    read_memory_sizes(*symptom, std::string_view(passage.text).substr(passage.line_start));
  return symptom;
}

}  // namespace cudamedic::explain
