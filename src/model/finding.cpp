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

bool Sentence::has_fact(std::string_view name) const { return has_named(facts_, name); }

void Sentence::fill(std::string_view wording, std::initializer_list<Sentence> parts) {
  for (const auto& value : parts) {
    text_.append(before(wording, "{")).append(value.text_);
    const auto name = before(after(wording, "{"), "}");
    if (!name.empty()) facts_.push_back({std::string(name), value.text_});
    append(facts_, value.facts_);
    wording = after(wording, "}");
  }
  text_ += wording;
}

Strings texts_of(const Sentences& sentences) {
  Strings texts;
  for (const auto& sentence : sentences) texts.push_back(sentence.text());
  return texts;
}

}  // namespace cudamedic::inline model
