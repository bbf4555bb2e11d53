#include "porting/expression.hpp"

#include <re2/re2.h>

#include "catalog/catalog.hpp"

namespace cudamedic::porting {
namespace {

// RE2 cannot recurse, so brackets nest only this deep.
constexpr int kDeepestBrackets = 6;

std::string argument_pattern() {
  std::string inner = R"([^()\[\]{}]*)";
  for (int depth = 1; depth < kDeepestBrackets; ++depth)
    inner.insert(0, R"((?:[^()\[\]{}]|[(\[{])").append(R"([)\]}])*)");
  return R"((?:(?:[^()\[\]{},;]|[(\[{])" + inner + R"([)\]}])+))";
}

}  // namespace

Expression::Expression(std::string_view pattern) {
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  compiled_ =
      std::make_shared<RE2>("(?m)" + replace_all(pattern, "{arg}", argument_pattern()), options);
  if (!compiled_->ok()) throw DataError("a port has a bad pattern: " + compiled_->error());
}

bool Expression::occurs_in(std::string_view text) const {
  return RE2::PartialMatch({text.data(), text.size()}, *compiled_);
}

std::vector<Expression::Match> Expression::find_all(std::string_view text) const {
  const int count = compiled_->NumberOfCapturingGroups() + 1;
  std::vector<re2::StringPiece> groups(static_cast<std::size_t>(count));
  std::vector<Match> found;
  for (std::size_t from = 0;
       from <= text.size() && compiled_->Match({text.data(), text.size()}, from, text.size(),
                                               RE2::UNANCHORED, groups.data(), count);) {
    auto& match = found.emplace_back();
    for (const auto& group : groups) {
      const auto start = group.data() == nullptr ? 0 : group.data() - text.data();
      match.push_back({static_cast<std::size_t>(start), group.size()});
    }
    from = match[0].start + std::max<std::size_t>(match[0].size, 1);
  }
  return found;
}

std::string expanded(std::string_view replacement, const Expression::Match& match,
                     std::string_view text) {
  std::string result;
  for (std::size_t at = 0; at < replacement.size(); ++at) {
    const char next =
        at + 1 < replacement.size() && replacement[at] == '\\' ? replacement[at + 1] : ' ';
    if (is_digit(next)) {
      const auto group = static_cast<std::size_t>(next - '0');
      if (group >= match.size())
        throw DataError(fmt::format("a port's pattern has no group {}", group));
      result += text.substr(match[group].start, match[group].size);
    } else {
      result += replacement[at];
    }
    if (is_digit(next) || next == '\\') ++at;
  }
  return result;
}

}  // namespace cudamedic::porting
