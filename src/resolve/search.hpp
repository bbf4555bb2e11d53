#pragma once

// The best set of versions that goes together.

#include <optional>
#include <vector>

#include "resolve/fit.hpp"

namespace cudamedic {

struct Problem {
  std::vector<Wish> wishes;
  std::vector<Option> installed;  // Frameworks that the stack has to go with.
  Target target;
  std::vector<Exclusion> excluded;
  // Toolkits that are on the machine already, the one in use first. They count when no CUDA is
  // named.
  std::vector<Version> toolkits;
};

using Solution = std::vector<Option>;

const Option* chosen(const Solution& solution, std::string_view name);

// Backtracks over the components, frameworks first, trying each one's options best first.
class Search {
 public:
  explicit Search(const Catalog& catalog) : catalog_(&catalog), catalogue_(catalog) {}

  std::optional<Solution> solve(const Problem& problem);
  // The options that the wishes leave, best first, whether or not they can run.
  std::vector<Option> wished(const Problem& problem, const std::string& name);
  // The components that the problem involves, in the order that they are chosen.
  [[nodiscard]] Strings components(const Problem& problem) const;

  [[nodiscard]] const Catalog& catalog() const { return *catalog_; }
  Catalogue& catalogue() { return catalogue_; }

 private:
  using Domains = std::vector<std::vector<const Option*>>;

  bool extend(const Problem& problem, const Domains& domains, Solution& solution) const;

  const Catalog* catalog_;
  Catalogue catalogue_;
};

}  // namespace cudamedic
