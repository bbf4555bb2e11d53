#include "catalog/publishers.hpp"

namespace cudamedic::inline catalog {

std::string server_architecture(const std::string& architecture) {
  return architecture == "aarch64" ? "sbsa" : architecture;
}

std::string cuda_tag(const Version& cuda) { return fmt::format("cu{}{}", cuda[0], cuda[1]); }

std::string torch_index(std::string_view tag) {
  return fmt::format("https://download.pytorch.org/whl/{}", tag);
}

}  // namespace cudamedic::inline catalog
