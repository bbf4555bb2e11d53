#include "model/port.hpp"

#include "util/result.hpp"

namespace cudamedic::inline model {

std::string files_text(const AppliedPort& port) {
  constexpr std::size_t kMostNamed = 3;
  auto named = port.files;
  if (named.size() > kMostNamed) {
    named.resize(kMostNamed - 1);
    named.push_back(fmt::format("{} more", port.files.size() - named.size()));
  }
  return join_as_prose(named);
}

}  // namespace cudamedic::inline model
