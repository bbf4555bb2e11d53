#pragma once

#include <memory>

#include "util/text.hpp"

namespace re2 {
class RE2;
}

namespace cudamedic::porting {

// A regular expression over the lines of a source file. `{arg}` stands for one argument of a call.
class Expression {
 public:
  struct Span {
    std::size_t start = 0, size = 0;
  };
  // The whole match, and then its groups.
  using Match = std::vector<Span>;

  // Throws DataError.
  explicit Expression(std::string_view pattern);

  [[nodiscard]] bool occurs_in(std::string_view text) const;
  [[nodiscard]] std::vector<Match> find_all(std::string_view text) const;

 private:
  std::shared_ptr<const re2::RE2> compiled_;
};

// `replacement` with \0 to \9 taken from where the match lies in `text`.
std::string expanded(std::string_view replacement, const Expression::Match& match,
                     std::string_view text);

}  // namespace cudamedic::porting
