
#include <re2/re2.h>

#include "util/ranges.hpp"
#include "version/package_version.hpp"
#include "version/requirement.hpp"

namespace cudamedic::inline version {
namespace {

// Parentheses, quoted strings, operators and names.
Pieces marker_tokens(std::string_view marker) {
  static const RE2 token(R"([ \t\r\n]*([()]|"[^"]*"?|'[^']*'?|[<>=!~]+|[^ \t()'"<>=!~]+))",
                         RE2::Latin1);
  Pieces tokens;
  re2::StringPiece rest(trim(marker).data(), trim(marker).size());
  for (re2::StringPiece found; RE2::Consume(&rest, token, &found);)
    tokens.emplace_back(found.data(), found.size());
  return tokens;
}

bool is_marker_string(std::string_view token) {
  return token.size() > 1 && (token[0] == '"' || token[0] == '\'') && token.back() == token[0];
}

bool is_marker_operand(std::string_view token) {
  static const Pieces variables = words(
      "python_version python_full_version os_name sys_platform platform_release platform_system "
      "platform_version platform_machine platform_python_implementation implementation_name "
      "implementation_version extra");
  return is_marker_string(token) || has(variables, token);
}

// Versions are compared as versions, and anything else as Python compares strings.
bool relation_holds(const std::string& left, std::string_view relation, const std::string& right) {
  if (relation == "in" || relation == "not") return contains(right, left) == (relation == "in");
  const auto clause = std::string(relation) + right;
  if (relation == "===" ||
      (PackageVersion::parse(left) && !contains(right, ",") && are_valid_specifiers(clause)))
    return satisfies(left, clause);
  if (left == right) return relation.ends_with('=') && relation != "!=";
  return relation == "!=" || relation.starts_with(left < right ? '<' : '>');
}

std::optional<bool> evaluate_comparison(const Pieces& tokens, const MarkerValues& values) {
  static const Pieces relations = words("== != < <= > >= ~= === in");
  const bool has_relation = (tokens.size() == 3 && has(relations, tokens[1])) ||
                            (tokens.size() == 4 && tokens[1] == "not" && tokens[2] == "in");
  if (!has_relation || !is_marker_operand(tokens.front()) || !is_marker_operand(tokens.back()))
    return std::nullopt;
  Strings sides;
  for (const auto token : {tokens.front(), tokens.back()}) {
    if (!is_marker_string(token) && !values.contains(token)) return true;
    const auto side =
        is_marker_string(token) ? std::string(token.substr(1, token.size() - 2)) : values.at(token);
    sides.push_back(has(tokens, "extra") ? normal_distribution_name(side) : side);
  }
  return relation_holds(sides[0], tokens[1], sides[1]);
}

// The value so far of the expression within one pair of parentheses.
struct MarkerGroup {
  bool has_true_alternative = false;
  bool all_hold = true;  // Since the last `or`.

  [[nodiscard]] bool holds() const { return has_true_alternative || all_hold; }
};

}  // namespace

std::optional<bool> evaluate_marker(std::string_view marker, const MarkerValues& values) {
  const auto tokens = marker_tokens(marker);
  std::vector<MarkerGroup> groups(1);
  // Each round reads opening parentheses, a comparison, closing parentheses, and `and` or `or`.
  for (auto next = tokens.begin();; ++next) {
    for (; next != tokens.end() && *next == "("; ++next) groups.emplace_back();
    const auto start = next;
    while (next != tokens.end() && *next != ")" && *next != "and" && *next != "or") ++next;
    const auto holds = evaluate_comparison({start, next}, values);
    if (!holds) return std::nullopt;
    groups.back().all_hold &= *holds;
    for (; next != tokens.end() && *next == ")" && groups.size() > 1; ++next) {
      const bool group_holds = groups.back().holds();
      groups.pop_back();
      groups.back().all_hold &= group_holds;
    }
    if (next == tokens.end() && groups.size() == 1) return groups.back().holds();
    if (next == tokens.end() || (*next != "and" && *next != "or")) return std::nullopt;
    if (*next == "or") groups.back() = {groups.back().holds(), true};
  }
}

bool marker_holds(std::string_view marker, const Version& python, std::string_view architecture) {
  if (marker.empty()) return true;
  MarkerValues values = {{"os_name", "posix"},
                         {"sys_platform", "linux"},
                         {"platform_system", "Linux"},
                         {"platform_machine", std::string(architecture)},
                         {"implementation_name", "cpython"},
                         {"platform_python_implementation", "CPython"}};
  if (python.known()) {
    values["python_version"] = python.first(2).text();
    values["python_full_version"] = python.text();
  }
  return evaluate_marker(marker, values).value_or(true);
}

bool marker_tests(std::string_view marker, std::string_view variable) {
  return has(marker_tokens(marker), variable);
}

}  // namespace cudamedic::inline version
