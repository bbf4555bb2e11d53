#pragma once

#include <memory>

#include "model/finding.hpp"

namespace re2 {
class RE2;
}

namespace cudamedic::explain {

// A regular expression over bytes, which matches in linear time.
class Pattern {
 public:
  struct Match {
    std::size_t start = 0;
    std::size_t end = 0;
    Facts facts;  // The named groups that took part.
  };

  // Throws DataError. Unlike in RE2 itself, several groups may share a name.
  explicit Pattern(std::string_view expression);

  [[nodiscard]] bool occurs_in(std::string_view text) const;
  [[nodiscard]] std::optional<Match> find(std::string_view text) const;
  // The length of the match at the very start of `text`; zero when there is none.
  [[nodiscard]] std::size_t prefix_length(std::string_view text) const;

 private:
  std::shared_ptr<const re2::RE2> compiled_;
};

}  // namespace cudamedic::explain
