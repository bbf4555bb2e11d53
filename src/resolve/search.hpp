#pragma once

// The best set of versions that goes together.

#include "resolve/fit.hpp"
#include "resolve/request.hpp"

namespace cudamedic::resolve {

struct Constraints {
  std::vector<Requirement> requirements;
  std::vector<Candidate> installed;  // Frameworks that the stack has to go with.
  Target target;
  std::vector<Exclusion> excluded;
  // Toolkits that are on the machine already, the one in use first. They count when no CUDA is
  // named.
  std::vector<Version> toolkits;
};

// The candidates that are still possible for one component. Null stands for doing without it.
using Domain = std::vector<const Candidate*>;
using Domains = std::vector<Domain>;

const Candidate* find_candidate(const Candidates& chosen, std::string_view name);

// Backtracks over the components, frameworks first, trying each one's candidates best first.
class Search {
 public:
  explicit Search(const Catalog& catalog) : catalog_(&catalog), source_(catalog) {}

  std::optional<Candidates> solve(const Constraints& constraints);
  // Each toolkit with which a stack meets the constraints.
  Candidates toolkits(const Constraints& constraints);
  // Adds `preferred` to the constraints, and gives the new stack, if one remains.
  std::optional<Candidates> narrow(Constraints& constraints,
                                   const std::vector<Requirement>& preferred);

  // The candidates that the requirements leave, best first, whether or not they can run.
  std::vector<Candidate> allowed(const Constraints& constraints, const std::string& name);
  // The components that the constraints involve, in the order that they are chosen.
  [[nodiscard]] Strings components(const Constraints& constraints) const;

  [[nodiscard]] const Catalog& catalog() const { return *catalog_; }
  CandidateSource& source() { return source_; }

 private:
  // They point into `storage`.
  Domains domains_of(const Constraints& constraints, std::vector<Candidates>& storage);
  bool extend(const Constraints& constraints, const Domains& domains, Candidates& chosen) const;

  const Catalog* catalog_;
  CandidateSource source_;
};

}  // namespace cudamedic::resolve
