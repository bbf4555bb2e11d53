#include "version/markers.hpp"

#include <map>

#include "util/ranges.hpp"
#include "util/text.hpp"

namespace cudamedic {
namespace {

using MarkerValues = std::map<std::string_view, std::string>;

// Takes a parenthesis, a quoted text, an operator or a name from the front of `rest`.
std::string_view take_marker_token(std::string_view& rest) {
  constexpr std::string_view kOperators = "<>=!~";
  std::size_t end = 1;
  if (rest[0] == '"' || rest[0] == '\'') {
    end = std::min(rest.find(rest[0], 1), rest.size() - 1) + 1;
  } else if (kOperators.find(rest[0]) != std::string_view::npos) {
    end = rest.find_first_not_of(kOperators);
  } else if (rest[0] != '(' && rest[0] != ')') {
    end = rest.find_first_of(" \t()'\"<>=!~");
  }
  const auto token = rest.substr(0, end);
  rest = trim(rest.substr(token.size()));
  return token;
}

bool comparison_holds(const Pieces& tokens, const MarkerValues& values) {
  if (tokens.size() < 3) return true;
  Strings sides;
  for (const auto token : {tokens.front(), tokens.back()}) {
    const bool is_text = token[0] == '"' || token[0] == '\'';
    if (!is_text && !values.contains(token)) return true;
    sides.emplace_back(is_text ? trim(token, "\"'") : values.at(token));
  }
  const auto relation = tokens[1];
  if (relation == "in" || relation == "not")
    return contains(sides[1], sides[0]) == (relation == "in");
  if (const Version left(sides[0]); left.known())
    return satisfies(left, std::string(relation) + sides[1]);
  return (sides[0] == sides[1]) == (relation != "!=");
}

// What stands within one pair of parentheses, as far as it is read.
struct MarkerGroup {
  bool has_true_alternative = false;
  bool all_hold = true;  // Since the last `or`.

  [[nodiscard]] bool holds() const { return has_true_alternative || all_hold; }
};

}  // namespace

bool marker_holds(std::string_view marker, const Version& python, std::string_view architecture) {
  auto rest = trim(marker);
  if (rest.empty()) return true;
  const MarkerValues values = {{"os_name", "posix"},
                               {"sys_platform", "linux"},
                               {"platform_system", "Linux"},
                               {"platform_machine", std::string(architecture)},
                               {"implementation_name", "cpython"},
                               {"platform_python_implementation", "CPython"},
                               {"python_version", python.first(2).text()},
                               {"python_full_version", python.text()}};
  std::vector<MarkerGroup> groups(1);
  Pieces comparison;
  const auto end_comparison = [&] {
    if (!comparison_holds(comparison, values)) groups.back().all_hold = false;
    comparison.clear();
  };
  while (!rest.empty()) {
    const auto token = take_marker_token(rest);
    if (token == "(") {
      groups.emplace_back();
    } else if (token != ")" && token != "and" && token != "or") {
      comparison.push_back(token);
    } else {
      end_comparison();
      if (token == "or") groups.back() = {groups.back().holds(), true};
      if (token != ")" || groups.size() == 1) continue;
      const bool holds = groups.back().holds();
      groups.pop_back();
      if (!holds) groups.back().all_hold = false;
    }
  }
  end_comparison();
  return groups.back().holds();
}

}  // namespace cudamedic
