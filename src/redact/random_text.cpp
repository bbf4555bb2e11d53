#include "redact/random_text.hpp"

#include <algorithm>
#include <array>

#include "util/text.hpp"

namespace cudamedic::redact {
namespace {

// For each letter, those that commonly follow it. These pairs make up 96.5% of the pairs in 83,000
// names from CUDA's libraries, Debian's libraries and torch's Python code, and 44% of all pairs.
constexpr std::array<std::string_view, 26> kFollowers = {"bcdgiklmnprstuvwxy",
                                                         "aeijlorstuy",
                                                         "abcehiklmoprstu",
                                                         "abdegiklnorstu",
                                                         "abcdefgilmnopqrstvwxy",
                                                         "adefilorstu",
                                                         "adefhilnoprstu",
                                                         "abeimort",
                                                         "abcdefglmnoprstvxz",
                                                         "e",
                                                         "eirsw",
                                                         "adefilostuvy",
                                                         "abeimopsux",
                                                         "acdefgiklnopstuv",
                                                         "abcdfgiklmnoprstuvw",
                                                         "aehikloprstuwy",
                                                         "u",
                                                         "abcdefgiklmnoprstuvy",
                                                         "aceghiklmnoprstuvy",
                                                         "acefhiklmoprstuxy",
                                                         "abcdefgilmnprst",
                                                         "aeiops",
                                                         "aeir",
                                                         "ept",
                                                         "mnpst",
                                                         "e"};

constexpr bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
constexpr bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
constexpr char to_lower(char c) { return is_upper(c) ? static_cast<char>(c - 'A' + 'a') : c; }

bool is_odd_pair(std::string_view text, std::size_t at) {
  const char first = text[at];
  const char second = text[at + 1];
  const auto is_letter = [](char c) { return is_lower(c) || is_upper(c); };
  if (!is_letter(first) || !is_letter(second))
    return (is_letter(first) && is_digit(second)) || (is_digit(first) && is_letter(second));
  // In camel case a capital starts a word, and ends one of several letters.
  if (is_lower(first) && is_upper(second))
    return at == 0 || !is_letter(text[at - 1]) || at + 2 == text.size() || !is_lower(text[at + 2]);
  return kFollowers.at(static_cast<std::size_t>(to_lower(first) - 'a')).find(to_lower(second)) ==
         std::string_view::npos;
}

}  // namespace

bool looks_random(std::string_view text, double least) {
  double odd = 0;
  for (std::size_t at = 0; at + 1 < text.size(); ++at) odd += is_odd_pair(text, at) ? 1 : 0;
  return text.size() > 1 && odd >= least * static_cast<double>(text.size() - 1);
}

bool is_hexadecimal(std::string_view text) {
  return text.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos &&
         std::ranges::any_of(text, is_digit) && !std::ranges::all_of(text, is_digit);
}

}  // namespace cudamedic::redact
