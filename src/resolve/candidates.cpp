#include "resolve/candidates.hpp"

#include "catalog/compatibility.hpp"

namespace cudamedic::resolve {
namespace {

// The toolkits that go with something that was built with `cuda`.
std::string toolkits_for(const Version& cuda) { return series_range(cuda_series(cuda)); }

}  // namespace

bool meets(const Candidate& candidate, const Requirement& requirement) {
  // A toolkit is known by its release, and its patch level is left to the source.
  if (candidate.name == "cuda" && names_one_version(requirement.versions))
    return !candidate.version.differs(find_version(requirement.versions, 1), 2);
  return satisfies(candidate.version, requirement.versions) &&
         !candidate.built_with().differs(requirement.cuda, 2);
}

const Candidates& CandidateSource::listed(const std::string& name) {
  auto& found = listed_[name];
  if (!found.empty()) return found;
  for (const auto& release : catalog_->releases(name)) {
    for (const auto& version : release.versions) found.push_back({name, version, &release});
  }
  if (name != "cuda") return found;
  for (const auto& release : catalog_->cuda().releases) {
    // A row without a compiler limit is a driver's version that never had a toolkit.
    if (release.gcc.known())
      found.push_back({name, release.version, keep({.glibc = release.glibc})});
  }
  return found;
}

std::map<std::string, std::string> CandidateSource::ceilings_after(const Candidates& candidates,
                                                                   const Version& version) {
  Version next;
  for (const auto& later : candidates) {
    if (later.version > version && !(later.version > next)) next = later.version;
  }
  std::map<std::string, std::string> ceilings;
  for (const auto* name : {"cuda", "python"}) {
    for (const auto& other : listed(name)) {
      const auto accepts = [&](const Candidate& later) {
        const auto& needs = later.release->needs;
        return later.version == next && needs.contains(name) &&
               satisfies(other.version, needs.at(name));
      };
      if (any(candidates, accepts)) ceilings[name] = "<=" + other.version.text();
    }
  }
  return ceilings;
}

void CandidateSource::add_unlisted(Candidates& candidates, const Requirement& requirement) {
  const auto& name = requirement.name;
  const auto named = find_version(requirement.versions, 1);
  const auto is_named = [&](const Candidate& candidate) {
    return meets(candidate, {name, requirement.versions});
  };
  if (!requirement.versions.starts_with("==") || candidates.empty() || any(candidates, is_named))
    return;
  // The last release up to its series, or failing that the first.
  Version previous = candidates.front().version;
  Version newest;
  for (const auto& candidate : candidates) {
    newest = std::max(newest, candidate.version, sorts_before);
    if (candidate.version.first(2) <= named.first(2))
      previous = std::max(previous, candidate.version, sorts_before);
  }
  const bool is_patch = named.size() > 2 && !previous.differs(named, 2);
  const bool is_next = named > newest && named[0] <= newest[0] + 1 && named[1] <= newest[1] + 5;
  const bool is_between = named[0] == previous[0] || named > newest || named < previous;
  if (!is_patch && !is_next && !(requirement.is_real && is_between)) return;

  // Even a patch release of a framework may need other versions than its neighbours do. All that is
  // known is that it supports no newer CUDA or Python than a later release does.
  if (is_framework(*catalog_, name)) {
    Release release{.needs = ceilings_after(candidates, named)};
    if (requirement.cuda.known()) {
      release.needs["cuda"] = toolkits_for(requirement.cuda);
      release.prefers["cuda"] = requirement.cuda;
    }
    candidates.push_back({name, named, keep(release), false, true});
    return;
  }
  // A library is tried for the CUDA versions of the release before it. Its package source then
  // confirms that such a build exists, before anything is downloaded.
  for (const auto& candidate : Candidates(candidates)) {
    if (candidate.version == previous)
      candidates.push_back({name, named, candidate.release, false, !is_patch});
  }
}

std::vector<Candidate> CandidateSource::candidates(const std::string& name,
                                                   const std::vector<Requirement>& requirements) {
  auto found = listed(name);
  for (const auto& requirement : requirements) {
    if (requirement.name != name) continue;
    add_unlisted(found, requirement);
    if (!requirement.is_real || !requirement.cuda.known() || name == "cuda" ||
        is_framework(*catalog_, name))
      continue;
    // A file that the user has is for its CUDA, whatever the tables know of.
    const auto* model = first_where(found, [&](const Candidate& candidate) {
      return meets(candidate, {name, requirement.versions});
    });
    auto release = model == nullptr ? Release() : *model->release;
    for (const auto& candidate : found) {
      const auto& needs = candidate.release->needs;
      if (meets(candidate, {name, requirement.versions}) && needs.contains("cuda") &&
          satisfies(requirement.cuda, needs.at("cuda")))
        release = *candidate.release;
    }
    release.needs["cuda"] = toolkits_for(requirement.cuda);
    release.prefers["cuda"] = requirement.cuda;
    found = {{name, find_version(requirement.versions, 1), keep(release)}};
  }
  return found;
}

std::vector<Candidate> CandidateSource::jetson_candidates(
    const std::string& name, const DriverTable::JetPack& jetpack,
    const std::vector<Requirement>& requirements) {
  if (name == "python") return candidates(name, requirements);
  const auto* plain = keep({});
  if (name == "cudnn" || name == "tensorrt")
    return {{name, name == "cudnn" ? jetpack.cudnn : jetpack.tensorrt, plain}};
  if (name != "cuda") return {};
  auto found = listed(name);
  std::erase_if(found, [&](const Candidate& candidate) {
    return candidate.version < jetpack.cuda || !build_serves(candidate.version, jetpack.cuda);
  });
  for (auto& candidate : found) candidate.release = plain;
  return found;
}

Candidate CandidateSource::installed(const Package& package) {
  const Version version(package.version);
  Release release;
  for (const auto& candidate : listed(package.framework)) {
    if (!candidate.version.differs(version, 2) && !candidate.built_with().differs(package.cuda, 2))
      release = *candidate.release;
  }
  // It is there, so it loads, and its own files say what it needs.
  release.glibc = {};
  release.has_arm_build = true;
  release.pins_cudnn = release.pins_cudnn && package.installer != "conda";
  release.needs.erase("python");
  if (!release.needs.contains("cuda")) release.needs["cuda"] = toolkits_for(package.cuda);
  if (package.cuda.size() > 1 || !release.prefers.contains("cuda"))
    release.prefers["cuda"] = package.cuda.first(2);
  if (package.cudnn.size() > 1) release.prefers["cudnn"] = package.cudnn.first(2);
  if (package.cudnn.known() && !satisfies(package.cudnn, release.needs["cudnn"]) &&
      package.cudnn.size() > 1)
    release.needs["cudnn"] = fmt::format(">={},<{}", package.cudnn.first(2), package.cudnn[0] + 1);
  if (release.needs.contains("cudnn") && release.needs.at("cudnn").empty())
    release.needs.erase("cudnn");
  return {package.framework, version, keep(release), true};
}

}  // namespace cudamedic::resolve
