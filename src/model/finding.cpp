#include "model/finding.hpp"

namespace cudamedic::inline model {

std::vector<Fact> Finding::facts() const {
  auto all = message.facts();
  for (const auto& line : evidence) append(all, line.facts());
  return all;
}

bool Finding::mentions(std::string_view value) const {
  return any(facts(), [&](const Fact& fact) {
    return fact.value == value || has(words(fact.value, " ,:()"), value);
  });
}

}  // namespace cudamedic::inline model
