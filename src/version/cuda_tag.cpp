#include "version/cuda_tag.hpp"

#include "util/text.hpp"

namespace cudamedic::inline version {

Version cuda_in_tag(std::string_view text) {
  // From "cu80" on, the last digit is the minor version.
  constexpr int kOldestJoined = 80;
  for (auto at = text.find("cu"); at != std::string_view::npos; at = text.find("cu", at + 1)) {
    if (at > 0 && text[at - 1] >= 'a' && text[at - 1] <= 'z') continue;
    auto rest = text.substr(at + 2);
    if (take_prefix(rest, "da")) take_prefix(rest, "_");
    const Version number(rest);
    if (number[0] >= kOldestJoined) return Version::of({number[0] / 10, number[0] % 10});
    if (number[0] >= 10 || number.size() > 1) return number.first(2);
  }
  return {};
}

}  // namespace cudamedic::inline version
