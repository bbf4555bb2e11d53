#include "setup/context.hpp"

#include <array>
#include <ctime>

namespace cudamedic::setup {

std::string date_of(std::int64_t seconds) {
  const std::time_t time = seconds;
  std::tm parts{};
  gmtime_r(&time, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%F", &parts)};
}

std::string days_after(const std::string& date, int days) {
  std::tm parts{};
  if (strptime(date.c_str(), "%F", &parts) == nullptr) return "";
  parts.tm_mday += days;
  return date_of(timegm(&parts));
}

}  // namespace cudamedic::setup
