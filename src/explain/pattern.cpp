#include "explain/pattern.hpp"

#include <re2/re2.h>

#include "catalog/catalog.hpp"

namespace cudamedic::explain {
namespace {

constexpr std::string_view kGroupStart = "(?P<";

// Puts a number before each group's name.
std::string with_unique_names(std::string_view expression) {
  std::string unique;
  for (int count = 0; contains(expression, kGroupStart); ++count) {
    unique += fmt::format("{}{}n{}_", before(expression, kGroupStart), kGroupStart, count);
    expression = after(expression, kGroupStart);
  }
  return unique.append(expression);
}

re2::StringPiece as_piece(std::string_view text) { return {text.data(), text.size()}; }

}  // namespace

Pattern::Pattern(std::string_view expression) {
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  // Hundreds may be in use, and each keeps a cache of up to this size.
  options.set_max_mem(512 << 10);
  compiled_ = std::make_shared<RE2>(with_unique_names(expression), options);
  if (!compiled_->ok()) throw DataError("bad pattern: " + compiled_->error());
}

bool Pattern::occurs_in(std::string_view text) const {
  return RE2::PartialMatch(as_piece(text), *compiled_);
}

std::optional<Pattern::Match> Pattern::find(std::string_view text) const {
  const int count = compiled_->NumberOfCapturingGroups() + 1;
  std::vector<re2::StringPiece> groups(static_cast<std::size_t>(count));
  if (!compiled_->Match(as_piece(text), 0, text.size(), RE2::UNANCHORED, groups.data(), count))
    return std::nullopt;
  const auto start = static_cast<std::size_t>(groups[0].data() - text.data());
  Match match{.start = start, .end = start + groups[0].size()};
  for (const auto& [index, name] : compiled_->CapturingGroupNames()) {
    const auto& group = groups[static_cast<std::size_t>(index)];
    if (!group.empty())
      match.facts.emplace(after(name, "_"), std::string(group.data(), group.size()));
  }
  return match;
}

std::size_t Pattern::prefix_length(std::string_view text) const {
  re2::StringPiece found;
  return compiled_->Match(as_piece(text), 0, text.size(), RE2::ANCHOR_START, &found, 1)
             ? found.size()
             : 0;
}

}  // namespace cudamedic::explain
