#pragma once

#include <algorithm>
#include <initializer_list>
#include <stdexcept>
#include <utility>

#include "version/version.hpp"

namespace cudamedic::inline model {

struct Fact {
  std::string name, value;
};

// A sentence's fixed words, with a {name} for each of `Count` values.
template <std::size_t Count>
struct Wording {
  consteval Wording(const char* words) : text(words) {
    if (std::ranges::count(text, '{') != Count) throw std::invalid_argument("wrong value count");
  }
  std::string_view text;
};

// A message or a line of evidence, made from facts:
//
//     Sentence("nvcc is CUDA {nvcc}, but torch was built with {torch}", nvcc, torch)
//
// Code decides by `facts()`; `text()` is only for people. A bare {} is wording, and no fact.
class Sentence {
 public:
  Sentence() = default;
  Sentence(const char* words) : text_(words) {}
  // A value that stands alone: a path, or a line from a log or a data file.
  Sentence(std::string value) : text_(std::move(value)), facts_{{"value", text_}} {}

  template <typename First, typename... Rest>
  Sentence(Wording<1 + sizeof...(Rest)> wording, const First& first, const Rest&... rest) {
    fill(wording.text, {part(first), part(rest)...});
  }

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::vector<Fact>& facts() const { return facts_; }
  [[nodiscard]] bool empty() const { return text_.empty(); }
  [[nodiscard]] bool has_fact(std::string_view name) const;
  bool operator==(const Sentence& other) const { return text_ == other.text_; }

 private:
  static Sentence part(const Sentence& clause) { return clause; }
  template <typename Value>
  static Sentence part(const Value& value) {
    Sentence words;
    words.text_ = fmt::to_string(value);
    return words;
  }
  void fill(std::string_view wording, std::initializer_list<Sentence> parts);

  std::string text_;
  std::vector<Fact> facts_;
};

using Sentences = std::vector<Sentence>;

// `sentence` if the condition holds, else an empty one, which a finding leaves out.
inline Sentence only_if(bool condition, Sentence sentence) {
  return condition ? std::move(sentence) : Sentence();
}

std::vector<std::string> texts_of(const Sentences& sentences);

}  // namespace cudamedic::inline model
