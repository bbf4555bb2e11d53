#include <re2/re2.h>

#include <array>
#include <memory>
#include <mutex>

#include "redact/redaction.hpp"
#include "util/ranges.hpp"

namespace cudamedic::redact {
namespace {

// The end of a name such as HF_TOKEN, apiKey or --client-secret.
constexpr std::string_view kSecretName =
    R"((?:token|secret|passw(?:or)?d|passphrase|[\w-]pwd|[_.-]p(?:ass|w|at)|credentials?|auth|)"
    R"(authorization|(?:api ?|access|secret|private|account|licen[cs]e|auth|master|[_.-])key|session_?id))"
    R"((?:_id|_value)?)";
constexpr std::string_view kValue = R"((\\?"[^"]*"?|'[^']*'?|[^\s:=]\S*))";

// The pattern's groups are credentials. An alternative without a group only keeps others from
// matching there.
struct ContextRule {
  std::string_view triggers;  // It is tried only on text that holds one of these, in lower case.
  std::string_view pattern;   // NAME and VALUE stand for the two above.
};

constexpr std::array kContextRules = {
    // user:password@ in an address. A password may hold a slash or an @, and a path an @ too.
    ContextRule{"@", R"(://git@|://([^/\s'"]+)@|://([^/\s:@]*:\d*[^\d/\s]\S*)@[\w.-]+[:/.])"},
    ContextRule{"@",
                R"(://\S*|\S*@sha\d+:|(?:^|[\s'"=(\[])([\w.+@-]+:[^\s/@'":][^\s'"]*)@[\w\[-]+)"},
    ContextRule{"%40", R"((?i)%2F%2F(\S+)%40)"},
    // A query, and the token in a conda channel's path. urllib3 prints a path apart from its host.
    ContextRule{":// url:", R"((?:://|url: /)[^\s?'"]*\?([^\s'")>]+))"},
    ContextRule{"/t/", R"((?:://|url: )[^\s'"]*?/t/([^/\s]+)/)"},
    // NAME=VALUE, "NAME": VALUE, and a header with its scheme.
    ContextRule{
        R"(token secret pass pw pat= pat: pat" pat' pat_ credential auth key session)",
        R"((?i)(?:unexpected|before|['\x99]) token|\b(?:pad|[be]os|unk|sep|cls|mask)_token|/[\w.-]*NAME:|)"
        R"((?:NAME|\bpwd|\bpass)\\?['"]?\]?(?: ?=>? ?|: +|:\B|:\b))"
        R"((?:['"]?(?:bearer|basic|token|digest|(?:api-?|shared)?key|negotiate) )?(?:~?/|\$(?-i:[A-Z{(])|b?VALUE))"},
    // NAME VALUE, as setenv, a Dockerfile's ENV and `aws configure set` have it.
    ContextRule{
        "_token _secret _pass _key",
        R"((?i)\b(?:pad|[be]os)_token|_(?:token|secret|passw(?:or)?d|(?:access|api)_key) +([^\s/=(][^\s=]*\d\S{2,}|[^\s/=(][^\s=]{4,}\d))"},
    ContextRule{"key=", R"(\bkey=(\w\S*))"},
    // --NAME VALUE, also as Python prints a list of arguments.
    ContextRule{"--", R"((?i)--[\w-]*?(?:NAME|key|pass)['"]?,? +(?:['"]?[-/]|VALUE))"},
    ContextRule{
        "curl wget http ftp smb",
        R"([\s'"](?:-[a-zA-Z]*[uU]|--(?:proxy-)?user)['"]?,?[ =]*['"]?([^\s:%,]+(?:[:%]|,\b)(?:'[^']*'|"[^"]*"|[^\s'"]*)))"},
    ContextRule{
        "login sshpass mysql twine mongo redis",
        R"(\b(?:login|sshpass|mysql\w*|twine|mongo\w*|redis-cli)\b.*?[\s'"]-[pa](?:['"],)? ?(?:/|VALUE))"},
    ContextRule{
        "login sudo passwd",
        R"(\blogin \S+ password (\S+)|\becho (?:-n )?VALUE *\|.*\b(?:login|sudo -\w*S|(?:ch)?passwd)\b)"},
    ContextRule{
        "bearer basic",
        R"(\b[Bb]earer (\S*[\dA-Z_=.-]\S{4,}|\S{4,}[\dA-Z_=])|\bBasic ([\w+]{3,}[a-z\d][A-Z][\w+/]{3,}=*))"},
    ContextRule{"cookie", R"((?i)\bcookies?['"]?[:=] *(\S.*))"},
    ContextRule{"auth", R"((?i)auth=?\(['"]([^)]*)\))"},
    ContextRule{"password", R"((?i)<password>([^<]*))"},
    ContextRule{"private", R"(BEGIN [A-Z ]*PRIVATE KEY-----((?:[^-]|-[^-])+))"},
    // In a sentence, what follows within a few words counts if it is quoted or is not a plain word.
    ContextRule{
        "token secret pass credential key",
        R"((?i)(?:unexpected|before|['\x99]) token|\b(?:token|secret|passw(?:or)?d|passphrase|credentials?|)"
        R"((?:api|access|secret|licen[cs]e)[ _]?key)(?: [a-z]+){0,3}?:? )"
        R"(('[^'/]{4,}'|"[^"/]{4,}"|[a-z][^\s/]*[\d!@#%^&*][^\s/]*[\w!@#%^&*]|\d+[a-z][^\s/]{4,}))"},
};

const RE2& compiled(std::size_t index) {
  static std::array<std::unique_ptr<const RE2>, kContextRules.size()> patterns;
  static std::array<std::once_flag, kContextRules.size()> once;
  std::call_once(once.at(index), [&] {
    const auto named = replace_all(kContextRules.at(index).pattern, "NAME", kSecretName);
    patterns.at(index) = std::make_unique<RE2>(replace_all(named, "VALUE", kValue), RE2::Latin1);
  });
  return *patterns.at(index);
}

// Whether it follows the start of an absolute path, as in /runs/key=resnet50/venv.
bool is_in_path(std::string_view text, std::string_view piece) {
  const auto lead = text.substr(0, static_cast<std::size_t>(piece.data() - text.data()));
  const auto word = lead.substr(lead.find_last_of(" \t\n'\"") + 1);
  return matches_any(word, {"/*", "~/*"}) && word.find_first_of(":?&") == std::string_view::npos;
}

void find_by_context(std::string_view text, Pieces& found) {
  const auto lowered = lower_case(text);
  for (std::size_t index = 0; index < kContextRules.size(); ++index) {
    auto triggers = kContextRules.at(index).triggers;
    while (!triggers.empty() && !contains(lowered, before(triggers, " ")))
      triggers = after(triggers, " ");
    if (triggers.empty()) continue;
    const auto& pattern = compiled(index);
    std::array<re2::StringPiece, 3> groups;
    for (std::size_t at = 0;
         pattern.Match({text.data(), text.size()}, at, text.size(), RE2::UNANCHORED, groups.data(),
                       pattern.NumberOfCapturingGroups() + 1);) {
      for (const auto& group : {groups[1], groups[2]}) {
        const std::string_view piece(group.data(), group.size());
        if (!piece.empty() &&
            !matches_any(trim(piece, "'\""), {"sm_[0-9]*", "compute_[0-9]*", "cu1[0-9][0-9]"}))
          found.push_back(piece);
      }
      at = static_cast<std::size_t>(groups[0].data() - text.data()) + groups[0].size();
    }
  }
}

Strings& remembered() {
  static Strings credentials;
  return credentials;
}

// A name that ends in _KEY may be a cache key, so there the value must look like a credential too.
bool holds_secret(std::string_view name, std::string_view value) {
  const auto lowered = lower_case(name);
  return matches_any(lowered,
                     {"*token", "*secret", "*passwd", "*password", "*_pass", "*_pat", "*apikey",
                      "*api_key", "*access_key", "*secret_key", "*credentials", "*_auth"}) ||
         (matches_any(lowered, {"*_key", "*_key_id"}) &&
          !find_credential_shapes(value, WhenInDoubt::hide).empty());
}

// A word, a number or a path would be hidden in places where it means something else.
void remember(std::string_view value) {
  constexpr std::size_t kShortest = 8;
  if (value.size() >= kShortest && !value.starts_with('/') &&
      value.find_first_not_of("abcdefghijklmnopqrstuvwxyz_-") != std::string_view::npos &&
      value.find_first_not_of("0123456789.") != std::string_view::npos)
    add_once(remembered(), std::string(value));
}

}  // namespace

std::string without_credentials(std::string_view text, WhenInDoubt doubt) {
  constexpr std::size_t kShortestCredential = 5;
  if (text.size() < kShortestCredential) return std::string(text);
  Pieces found;
  find_by_context(text, found);
  if (doubt == WhenInDoubt::keep)
    std::erase_if(found, [&](std::string_view piece) { return is_in_path(text, piece); });
  append(found, find_credential_shapes(text, doubt));
  for (const auto& known : remembered()) {
    for (auto at = text.find(known); at != std::string_view::npos; at = text.find(known, at + 1))
      found.push_back(text.substr(at, known.size()));
  }
  std::ranges::sort(found, {}, &std::string_view::data);
  std::string result;
  std::size_t done = 0;
  for (const auto secret : found) {
    const auto start = static_cast<std::size_t>(secret.data() - text.data());
    if (start > done || result.empty())
      result.append(text.substr(done, start - done)).append(kHidden);
    done = std::max(done, start + secret.size());
  }
  return result.append(text.substr(done));
}

void remember_credentials(const std::map<std::string, std::string>& variables) {
  for (const auto& [name, value] : variables) {
    if (holds_secret(name, value)) remember(value);
    if (!contains(value, "://") && !contains(value, "@")) continue;
    // A search path is cut at its colons, and so is an address in it.
    Pieces found;
    find_by_context(value, found);
    for (const auto secret : found) {
      const auto last = words(secret, ":=");
      if (!last.empty()) remember(last.back());
    }
  }
}

}  // namespace cudamedic::redact
