// libFuzzer's entry. FUZZ_TARGET names the target.

#include <nlohmann/json.hpp>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <random>

#include "formats/json_depth.hpp"
#include "fuzz/targets.hpp"

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's own names
extern "C" std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t most);

namespace {

using Json = nlohmann::json;

std::vector<Json*> nodes_of(Json& document) {
  std::vector<Json*> nodes = {&document};
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    if (!nodes[at]->is_structured()) continue;
    for (auto& child : *nodes[at]) nodes.push_back(&child);
  }
  return nodes;
}

// Changing bytes nearly always breaks JSON's syntax, and so never reaches what reads its values.
void change_a_value(Json& document, std::minstd_rand& random) {
  constexpr std::array<std::int64_t, 8> kEdges = {0,   -1,        1,         90,
                                                  999, INT32_MAX, INT32_MIN, INT64_MAX};
  const auto nodes = nodes_of(document);
  auto& node = *nodes[random() % nodes.size()];
  const auto choice = random() % 4;
  if (choice == 0) {
    node = Json(*nodes[random() % nodes.size()]);
  } else if (node.is_string() && choice > 1) {
    auto& text = node.get_ref<std::string&>();
    const auto size = text.size();
    text.resize(size + 32);
    text.resize(LLVMFuzzerMutate(text.data(), size, text.size()));
  } else if (node.is_number()) {
    node = kEdges.at(random() % kEdges.size());
  } else if (node.is_boolean()) {
    node = !node.get<bool>();
  } else if (node.is_structured() && !node.empty() && choice > 1) {
    node.erase(std::next(node.begin(), static_cast<long>(random() % node.size())));
  } else {
    node.clear();
  }
}

}  // namespace

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t most,
                                               unsigned seed) {
  std::minstd_rand random(seed);
  const std::string_view bytes(data, size);
  if (random() % 8 == 0 || !bytes.starts_with('{') || cudamedic::formats::nests_too_deeply(bytes))
    return LLVMFuzzerMutate(data, size, most);
  auto document = Json::parse(bytes, nullptr, false);
  if (document.is_discarded()) return LLVMFuzzerMutate(data, size, most);
  for (auto count = 1 + (random() % 4); count > 0; --count) change_a_value(document, random);
  return document.dump(-1, ' ', false, Json::error_handler_t::replace).copy(data, most);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const char* const name = std::getenv("FUZZ_TARGET");
  static const auto target = cudamedic::fuzz_targets().at(name == nullptr ? "" : name);
  target({data, size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)
