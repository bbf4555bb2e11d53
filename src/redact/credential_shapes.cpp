
#include <array>

#include "redact/redaction.hpp"
#include "util/ranges.hpp"

namespace cudamedic::redact {
namespace {

// For a to z, the letters that often follow it. These pairs make up 96.5% of the pairs in 83,000
// names from CUDA's libraries, Debian's libraries and torch's Python code, and 44% of all pairs.
constexpr std::string_view kFollowers =
    "bcdgiklmnprstuvwxy aeijlorstuy abcehiklmoprstu abdegiklnorstu abcdefgilmnopqrstvwxy "
    "adefilorstu adefhilnoprstu abeimort abcdefglmnoprstvxz e eirsw adefilostuvy abeimopsux "
    "acdefgiklnopstuv abcdfgiklmnoprstuvw aehikloprstuwy u abcdefgiklmnoprstuvy "
    "aceghiklmnoprstuvy acefhiklmoprstuxy abcdefgilmnprst aeiops aeir ept mnpst e";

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
  static const Pieces followers = words(kFollowers);
  return followers.at(static_cast<std::size_t>(to_lower(first) - 'a')).find(to_lower(second)) ==
         std::string_view::npos;
}

// Whether letters and digits look random, as in a key, and not like the words of a name.
// `least` is the share of neighbouring characters that must form pairs that are rare in names.
bool looks_random(std::string_view text, double least) {
  double odd = 0;
  for (std::size_t at = 0; at + 1 < text.size(); ++at) odd += is_odd_pair(text, at) ? 1 : 0;
  return text.size() > 1 && odd >= least * static_cast<double>(text.size() - 1);
}

// Whether it is all hexadecimal digits, with both letters and numerals among them.
bool is_hexadecimal(std::string_view text) {
  return text.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos &&
         std::ranges::any_of(text, is_digit) && !std::ranges::all_of(text, is_digit);
}

enum class Place : std::uint8_t { prose, path, url };

constexpr std::size_t kShortestKey = 16;
// Above all but 1 in 1,000 long names of real code, and below 99% of random keys of 16 characters.
constexpr double kOddShare = 0.36;

bool has_any_of(std::string_view text, char first, char last) {
  return any(text, [&](char c) { return c >= first && c <= last; });
}

bool is_mixed_case(std::string_view text) {
  return has_any_of(text, 'a', 'z') && has_any_of(text, 'A', 'Z');
}

// Tokens with these prefixes cannot be generated folder names, so they are hidden even in a path.
bool has_issuers_prefix(std::string_view segment) {
  static const Strings prefixes = {"hf_*",     "gh[pousr]_*", "github_pat_*", "glpat-*",
                                   "sk-*",     "xox?-*",      "nvapi-*",      "pypi-Ag*",
                                   "A[KS]IA*", "AIza*",       "dckr_pat_*",   "npm_*"};
  // A shorter one may be an environment's name, such as hf_py310cu118torch21.
  const bool is_long = segment.size() > (segment.starts_with('A') ? 19U : 24U);
  return is_long && matches_any(segment, prefixes) &&
         any(words(segment, "_-"), [](std::string_view chunk) {
           return chunk.size() >= kShortestKey - 4 && looks_random(chunk, kOddShare / 2) &&
                  (has_any_of(chunk, '0', '9') || has_any_of(chunk, 'A', 'Z'));
         });
}

bool mentions(const std::string& lowered, const Pieces& marks) {
  // Each is a pattern for the start of a word, so that "digits" does not mention git.
  return any(marks, [&](std::string_view mark) {
    return matches_any(lowered, {std::string(mark) + "*", "*[!a-z]" + std::string(mark) + "*"});
  });
}

class ShapeFinder {
 public:
  ShapeFinder(std::string_view text, WhenInDoubt doubt) : text_(text), doubt_(doubt) {}

  Pieces run() && {
    for (std::size_t at = 0; at < text_.size();) {
      auto end = at;
      while (end < text_.size() &&
             (is_word_character(text_[end]) || contains("-+/.~", text_.substr(end, 1))))
        ++end;
      if (end - at >= kShortestKey - 4) read_word(text_.substr(at, end - at));
      at = end + 1;
    }
    return std::move(found_);
  }

 private:
  [[nodiscard]] std::string_view preceding(std::string_view part, std::size_t length) const {
    const auto start = static_cast<std::size_t>(part.data() - text_.data());
    return text_.substr(start - std::min(start, length), std::min(start, length));
  }

  void read_word(std::string_view word) {
    const auto lead = preceding(word, 300);
    auto place = Place::prose;
    const auto attached = lead.substr(lead.find_last_of(" \t'\"") + 1);
    // A folder's name may hold any character, even a space.
    const auto previous_word = trim(lead.substr(0, lead.size() - attached.size()));
    const bool continues_path =
        doubt_ == WhenInDoubt::keep && matches(word, "*/*/*") &&
        matches(previous_word.substr(previous_word.rfind(' ') + 1), "*/*/*[!:,.]");
    if (continues_path || matches_any(word, {"/*", "~/*", "./*", "../*", "-[IL]/*"}) ||
        (matches_any(attached, {"/*", "~/*"}) && contains(word, "/")))
      place = Place::path;
    if ((word.starts_with("//") && lead.ends_with(':')) || contains(attached, "://") ||
        lead.ends_with("url: "))
      place = Place::url;
    if (contains(attached, "file:")) place = Place::path;
    // Base64 has slashes of its own.
    for (const auto piece : place == Place::prose ? words(word, ".") : Pieces()) {
      if (contains(piece, "/") && !contains(piece, "_") && !contains(piece, "-") &&
          is_random_whole(piece))
        found_.push_back(piece);
    }
    for (const auto segment : words(word, "/.")) {
      if (segment.size() >= kShortestKey - 4 && is_key(segment, place)) found_.push_back(segment);
    }
  }

  static bool is_random_whole(std::string_view text) {
    constexpr std::size_t kShortest = 20;
    return text.size() >= kShortest && is_mixed_case(text) && looks_random(text, kOddShare + 0.08);
  }

  // 32 or 40 hexadecimal digits may be a key or a hash, so the text around them decides.
  [[nodiscard]] bool is_hexadecimal_key(std::string_view digits, std::string_view segment,
                                        Place place) const {
    static const Pieces hash_words = words(
        "sha[!a-z] md5 hash digest checksum commit rev[!a-z] revision git tree object blob build "
        "fingerprint expected got[!a-z] mismatch head[!a-z] archive resolve snapshots raw repodata "
        "gpu- mig- gpg pubkey ref[!a-z] refs");
    static const Pieces docker_words = {"layer", "image", "container"};
    static const Pieces secret_words = {"token", "secret", "passw", "api key", "api_key", "apikey"};
    static const Pieces key_words = {"key", "auth", "login", "credential"};
    constexpr std::size_t kDockerId = 64;
    const auto names_hash = [&](const std::string& text) {
      return mentions(text, hash_words) ||
             (digits.size() == kDockerId && mentions(text, docker_words));
    };
    const auto near = lower_case(preceding(digits, place == Place::url ? 24 : 14));
    const auto far = lower_case(preceding(digits, 100));
    // PyPI files its packages by their hashes.
    if (place == Place::path || matches_any(near, {"*@", "*packages/[0-9a-f][0-9a-f]/*"}))
      return false;
    if (mentions(near, secret_words) || (near.ends_with("got ") && mentions(far, secret_words)))
      return true;
    if (names_hash(near)) return false;
    if (place == Place::url) return true;
    if (mentions(far, key_words) || mentions(far, secret_words))
      return !mentions(far, {"gpg", "pubkey", "public key", "signed", "signing", "rsa key"});
    // An issuer's prefix, as in dop_v1_ or shpat_.
    const bool has_prefix = digits.data() != segment.data() && segment.ends_with(digits) &&
                            !preceding(segment, 1).starts_with('/');
    return (doubt_ == WhenInDoubt::hide || has_prefix) && !names_hash(far);
  }

  [[nodiscard]] bool is_key(std::string_view segment, Place place) const {
    if (has_issuers_prefix(segment)) return true;
    if (place == Place::path && doubt_ == WhenInDoubt::keep) return false;
    if (contains(segment, "_ZN") || matches_any(segment, {"_Z*", "__*"}) ||
        preceding(segment, 9).ends_with("symbol: "))
      return false;
    // A UUID, perhaps after a prefix.
    constexpr std::size_t kUuid = 36;
    if (segment.size() >= kUuid &&
        std::ranges::count(segment.substr(segment.size() - kUuid), '-') == 4 &&
        is_hexadecimal(replace_all(segment.substr(segment.size() - kUuid), "-", "")))
      return is_hexadecimal_key(segment.substr(segment.size() - kUuid), segment, place);
    const auto chunks = words(segment, "_-+");
    const bool is_name =
        std::ranges::count_if(chunks, [](std::string_view chunk) {
          return chunk.size() > 2 && !has_any_of(chunk, '0', '9') && !looks_random(chunk, 0.3);
        }) > 2;
    const auto is_key_chunk = [&](std::string_view chunk) {
      if (chunk.size() < (place == Place::url ? kShortestKey - 4 : kShortestKey)) return false;
      if (is_hexadecimal(chunk))
        return chunk.size() >= (place == Place::url ? 20 : 30) &&
               is_hexadecimal_key(chunk, segment, place);
      // A memory address, or a short hash after a two-letter prefix.
      if (chunk.size() <= 18 && is_hexadecimal(chunk.substr(2))) return false;
      // Nix's, Spack's and Triton's folders are named in one case.
      if (place == Place::path && !is_mixed_case(chunk)) return false;
      return (!is_name || chunk.size() >= 24) &&
             looks_random(chunk, chunk.size() < 20 ? kOddShare + 0.06 : kOddShare);
    };
    return any(chunks, is_key_chunk) || (!is_name && is_random_whole(segment));
  }

  std::string_view text_;
  WhenInDoubt doubt_;
  Pieces found_;
};

}  // namespace

Pieces find_credential_shapes(std::string_view text, WhenInDoubt doubt) {
  return ShapeFinder(text, doubt).run();
}

}  // namespace cudamedic::redact
