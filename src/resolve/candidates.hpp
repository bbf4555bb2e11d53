#pragma once

// What a plan chooses among.

#include <deque>

#include "catalog/catalog.hpp"
#include "model/machine.hpp"
#include "model/resolution.hpp"

namespace cudamedic::resolve {

// One version of one build of a component.
struct Candidate {
  std::string name;
  Version version;
  const Release* release = nullptr;
  bool is_installed = false;
  bool is_unlisted = false;

  [[nodiscard]] Version built_with() const { return release->preferred("cuda"); }
};

using Candidates = std::vector<Candidate>;

bool meets(const Candidate& candidate, const Requirement& requirement);

// Makes candidates, and keeps alive the releases that no table holds.
class CandidateSource {
 public:
  explicit CandidateSource(const Catalog& catalog) : catalog_(&catalog) {}

  // The tables' candidates, and those that `requirements` name which can exist between or after
  // them.
  std::vector<Candidate> candidates(const std::string& name,
                                    const std::vector<Requirement>& requirements);
  // JetPack's own version, and for CUDA the later releases that it can also run.
  std::vector<Candidate> jetson_candidates(const std::string& name,
                                           const DriverTable::JetPack& jetpack,
                                           const std::vector<Requirement>& requirements);
  Candidate installed(const Package& package);

 private:
  const Candidates& listed(const std::string& name);
  // The newest CUDA and Python that the next release after `version` accepts.
  std::map<std::string, std::string> ceilings_after(const Candidates& candidates,
                                                    const Version& version);
  void add_unlisted(Candidates& candidates, const Requirement& requirement);
  const Release* keep(Release release) { return &made_.emplace_back(std::move(release)); }

  const Catalog* catalog_;
  std::deque<Release> made_;
  std::map<std::string, Candidates> listed_;
};

}  // namespace cudamedic::resolve
