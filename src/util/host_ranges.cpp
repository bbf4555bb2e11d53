#include "util/host_ranges.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <tuple>
#include <utility>

namespace cudamedic::inline util {
namespace {

struct HostName {
  std::string_view prefix, suffix, digits;
};

// The number is the last one before the domain.
HostName split_host(std::string_view host) {
  const auto last = before(host, ".").find_last_of("0123456789");
  if (last == std::string_view::npos) return {host};
  const auto first = host.find_last_not_of("0123456789", last) + 1;
  if (last - first > 15) return {host};
  return {host.substr(0, first), host.substr(last + 1), host.substr(first, last + 1 - first)};
}

bool follows(std::string_view digits, std::string_view earlier) {
  return digits == fmt::format("{:0{}}", to_integer(earlier).value_or(0) + 1, earlier.size());
}

}  // namespace

std::size_t count_hosts(std::string_view list) {
  constexpr double kPlenty = 1e15;
  double total = 0;
  double product = 1;
  while (!list.empty()) {
    if (list[0] == ',') total += std::exchange(product, 1);
    if (list[0] != '[') {
      list.remove_prefix(1);
      continue;
    }
    double count = 0;
    for (const auto range : words(before(list.substr(1), "]"), ",")) {
      const auto number = [](std::string_view text, double usual) {
        return text.empty() ? usual : std::strtod(std::string(text).c_str(), nullptr);
      };
      const auto first = number(before(range, "-"), 0);
      const auto span = number(after(range, "-"), first) - first;
      count += std::floor(std::max(span, 0.0) / std::max(number(after(range, "/"), 1), 1.0)) + 1;
    }
    product = std::fmin(product * count, kPlenty);
    list = after(list, "]");
  }
  return static_cast<std::size_t>(total + product);
}

void sort_hosts(Strings& hosts) {
  std::ranges::sort(hosts, {}, [](const std::string& host) {
    const auto [prefix, suffix, digits] = split_host(host);
    return std::tuple(prefix, suffix, digits.size(), digits);
  });
}

std::string fold_hosts(const Strings& hosts) {
  Strings folded;
  for (std::size_t at = 0; at < hosts.size();) {
    const auto family = split_host(hosts[at]);
    std::vector<std::pair<std::string_view, std::string_view>> runs;
    for (; at < hosts.size(); ++at) {
      const auto [prefix, suffix, digits] = split_host(hosts[at]);
      if (prefix != family.prefix || suffix != family.suffix ||
          digits.empty() != family.digits.empty())
        break;
      if (runs.empty() || (digits != runs.back().second && !follows(digits, runs.back().second)))
        runs.emplace_back(digits, digits);
      runs.back().second = digits;
    }
    Strings ranges;
    for (const auto& [first, last] : runs)
      ranges.push_back(first == last ? std::string(first) : fmt::format("{}-{}", first, last));
    const auto numbers = join(ranges, ",");
    folded.push_back(fmt::format("{}{}{}", family.prefix,
                                 numbers == family.digits ? numbers : "[" + numbers + "]",
                                 family.suffix));
  }
  return join(folded, ",");
}

}  // namespace cudamedic::inline util
