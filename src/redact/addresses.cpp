#include <re2/re2.h>

#include <array>
#include <memory>

#include "redact/redaction.hpp"
#include "util/ranges.hpp"

namespace cudamedic::redact {
namespace {

bool is_public_host(std::string_view host) {
  static const Pieces domains = words(
      "nvidia.com nvidia.cn nvcr.io pypi.org pythonhosted.org python.org pypa.io pytorch.org "
      "pyg.org anaconda.org anaconda.com conda-forge.org conda.io github.com github.io "
      "githubusercontent.com gitlab.com ghcr.io docker.io docker.com quay.io huggingface.co "
      "hf.co tensorflow.org googleapis.com debian.org ubuntu.com fedoraproject.org redhat.com "
      "rpmfusion.org archlinux.org kernel.org gnu.org cmake.org llvm.org readthedocs.io "
      "openmmlab.com astral.sh elinux.org numpy.org json-schema.org openai.com wandb.ai "
      "localhost");
  return matches_any(host, {"127.*", "0.0.0.0", "::1", "::"}) || any(domains, [&](auto domain) {
           return host == domain ||
                  (host.ends_with(domain) && host[host.size() - domain.size() - 1] == '.');
         });
}

// Calls `visit` with the first group that took part in each match.
void for_each_match(std::string_view text, const RE2& pattern,
                    const std::function<void(std::string_view)>& visit) {
  std::vector<re2::StringPiece> groups(static_cast<std::size_t>(pattern.NumberOfCapturingGroups()) +
                                       1);
  for (std::size_t at = 0;
       pattern.Match({text.data(), text.size()}, at, text.size(), RE2::UNANCHORED, groups.data(),
                     static_cast<int>(groups.size()));) {
    const auto group = std::find_if(groups.begin() + 1, groups.end(),
                                    [](const auto& item) { return !item.empty(); });
    const auto& taken = group == groups.end() ? groups[0] : *group;
    if (group != groups.end()) visit({taken.data(), taken.size()});
    at = static_cast<std::size_t>(taken.data() - text.data()) + taken.size();
  }
}

// cuDNN 9.1.0.70 and TensorRT 10.3.0.26 look like IP addresses.
bool is_ip_address(std::string_view number, std::string_view line) {
  static const RE2 version_before(
      R"((?i)(?:[=<>~!]=|[<>]|[a-z_.+-]|(?:cu\w*|nccl|lib\w+|build|release)['":= (]+)$|)"
      R"((?:version|tensorrt|trt|cudnn|cublas|nvidia-).{0,48}$)",
      RE2::Latin1);
  static const RE2 connection_before(R"((?i)(?:://|@|(?:connect|addr|host|peer|server).{0,24})$)",
                                     RE2::Latin1);
  static const RE2 address_before(
      R"((?i)(?://|@|(?:addr\w*|host\w*|ip|server|peer|node|\bto|\bfrom|\bat|\bon)['":= (<\[]+)$)",
      RE2::Latin1);
  const auto parts = split(number, ".");
  if (any(parts, [](auto part) { return to_integer(part) > 255; })) return false;
  const auto start = static_cast<std::size_t>(number.data() - line.data());
  const std::string lead(line.substr(0, start));
  const auto rest = line.substr(start + number.size());
  if (matches_any(rest, {".[0-9a-z]*", "-[0-9]*", "+*"})) return false;
  if (matches_any(rest, {"[:<][0-9]*", "', [0-9]*", " port *"}) || *to_integer(parts[0]) > 30 ||
      RE2::PartialMatch(lead, connection_before))
    return true;
  if (RE2::PartialMatch(lead, version_before) || number == line) return false;
  return parts[0] == "10" || RE2::PartialMatch(lead, address_before);
}

// Host names that are recognised by the text around them. HOST stands for the name.
constexpr std::array kHostPatterns = {
    R"(://(?:[^\s/@]*@)?HOST)",
    R"([\w.+-]@HOST:)",
    R"(\b(?:ssh|scp|rsync)\b.*? ([\w.-]+@[\w.-]*\w))",
    R"((?i)(?:host(?:name)?s?|server|peer|node(?:name|list)?s?|addr(?:ess)?|endpoint|proxy)['"]? *[=:] *[(\['"]*HOST)",
    R"((?i)(?:resolve(?: host(?:name)?| proxy)?:?|resolving|connect(?:ing|ion|ed)? to(?: host)?|on (?:node|host)|from (?:node|host)) ['"(\[]*HOST)",
    R"(\bHOST(?::\d+){2} \[\d+\] )",                          // NCCL
    R"(\[HOST:\d+(?::\d+)?(?::\d+)?\])",                      // Open MPI
    R"(\d\d:\d\d:\d\d\S* HOST (?:kernel|[\w.-]+\[\d+\]): )",  // syslog
    R"(srun: error: (?:Node failure on )?HOST(?:: task|$)|slurmstepd-HOST|\bON HOST (?:CANCELLED|FAILED))",
    R"(\bHOST port \d+|\(['"]?HOST['"]?, \d{2,5}\)|(?:^|[\s'"(=\[])HOST(?::\d{4,5}\b(?:[^:]|$)|<\d+>))",
};

// Hosts that are recognised by their form alone: domains, numbered nodes, IPv6 and MAC addresses.
constexpr std::array kHostForms = {
    R"((?i)(?:^|[^\w./-])((?:[a-z0-9][a-z0-9-]*\.)+(?:com|org|net|edu|gov|mil|io|ai|cloud|internal|local|)"
    R"(localdomain|lan|corp|intra|intranet|cluster|example|test|invalid|svc|uk|de|fr|ch|cn|jp|kr|ca|au|nl|se|)"
    R"(no|dk|fi|it|es|eu|us|sg|hk|tw|il|at|be|cz|ru|br|nz|co|dev|app|(?:ac|co|edu)\.\w\w))(?:$|[^\w.(-]|_\d|\.(?:$|\s)))",
    R"((?i)(?:^|[^\w./-])((?:[a-z]+-)*(?:ip|node|nid|cn|dgx|hgx|worker|compute|login|host|srv|ws|gpu)[a-z]*)"
    R"((?:-[a-z]*\d*)*-?(?:\d\d+[a-z]?|-\d|\[[\d,-]+\]))(?:$|[^\w./-]|\.(?:$|\s)))",
    R"((?i)\b([23f][0-9a-f]{3}(?:(?::[0-9a-f]{1,4}){7}|(?::[0-9a-f]{1,4}){0,5}:(?::[0-9a-f]{1,4}){1,6}))\b)",
    R"((?i)\b((?:[0-9a-f]{2}:){5}[0-9a-f]{2})\b)",
};

bool could_be_host(std::string_view name) {
  static const Pieces not_hosts = words(
      "the a an this host server port daemon socket peer none null true false error "
      "rank cuda cpu gpu line http https tcp docker proxy remote local");
  return !is_public_host(name) && !has(not_hosts, lower_case(name)) &&
         !matches_any(name, {"HIDDEN", "host-*", "sha[25][15][26]", "[0-9]*.dev",
                             "[Gg][Pp][Uu]-????????*"}) &&
         name.find_first_not_of("0123456789.") != std::string_view::npos &&
         !matches_any(name, {"*.py",    "*.c",           "*.cc",         "*.cpp",        "*.cu",
                             "*.cuh",   "*.h",           "*.hpp",        "*.so",         "*.txt",
                             "*.go",    "*.rs",          "torch.*",      "tensorflow.*", "tf.*",
                             "scipy.*", "torchvision.*", "torchaudio.*", "numpy.*",      "self.*"});
}

}  // namespace

std::string without_addresses(std::string_view text) {
  std::string result(text);
  if (contains(text, "@")) {
    // An e-mail address, or ssh's user@address:.
    static const RE2 mail(
        R"((?:^|[^\w.+/-])(?:([\w.+%-]+@(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,})\b|([\w.-]+@\d+(?:\.\d+){3})[:']))",
        RE2::Latin1);
    for_each_match(text, mail, [&](std::string_view address) {
      if (!is_public_host(after(address, "@")) || !matches_any(address, {"git@*", "HIDDEN@*"}))
        result = replace_all(result, address, "user@host.invalid");
    });
  }
  if (contains(text, "://")) {
    static const RE2 url(R"(://(?:[^\s/@]*@)?([\w.-]+|\[[\w:%]+\]))", RE2::Latin1);
    for_each_match(text, url, [&](std::string_view host) {
      if (is_public_host(host)) return;
      result = replace_all(result, "://" + std::string(host), "://host.invalid");
      result = replace_all(result, "@" + std::string(host), "@host.invalid");
    });
  }
  return result;
}

Strings hosts_named_in(std::string_view line) {
  static const auto patterns = [] {
    std::vector<std::unique_ptr<RE2>> all;
    all.reserve(kHostPatterns.size() + kHostForms.size());
    for (const auto* pattern : kHostPatterns)
      all.push_back(std::make_unique<RE2>(
          replace_all(pattern, "HOST", R"(([A-Za-z0-9](?:[\w.-]*\w)?(?:\[[\d,-]+\])?))"),
          RE2::Latin1));
    for (const auto* pattern : kHostForms)
      all.push_back(std::make_unique<RE2>(pattern, RE2::Latin1));
    return all;
  }();
  static const RE2 four_numbers(R"((?:^|[^\d.])(\d{1,3}(?:\.\d{1,3}){3})\b)", RE2::Latin1);
  Strings hosts;
  for (const auto& pattern : patterns) {
    for_each_match(line, *pattern, [&](std::string_view name) {
      if (could_be_host(name)) add_once(hosts, std::string(name));
    });
  }
  for_each_match(line, four_numbers, [&](std::string_view number) {
    if (!is_public_host(number) && is_ip_address(number, line))
      add_once(hosts, std::string(number));
  });
  return hosts;
}

}  // namespace cudamedic::redact
