#include "resolve/resolution_writer.hpp"

#include "catalog/compatibility.hpp"
#include "resolve/toolkit_choice.hpp"

namespace cudamedic::resolve {
namespace {

using Provider = ResolvedComponent::Provider;

struct ResolutionWriter {
  const Decision& decision;
  const Request& request;
  const Machine& machine;
  Search& search;
  Resolution& plan;
  const Catalog& catalog = search.catalog();

  void run() {
    if (decision.driver) plan.components.push_back(*decision.driver);
    const bool has_python =
        request.makes_environment || request.requirement("python") != nullptr ||
        any(decision.chosen, [&](const Candidate& candidate) {
          return provider_of(candidate) == Provider::python && candidate.name != "python";
        });
    for (const auto& component : catalog.components()) {
      const auto* candidate = find_candidate(decision.chosen, component.name);
      if (candidate != nullptr && (component.name != "python" || has_python))
        add_component(*candidate);
      if (candidate == nullptr && component.name == "cudnn") add_bundled_cudnn();
      if (component.name != "gcc" || request.is_runtime_only ||
          decision.constraints.target.jetpack != nullptr)
        continue;
      const bool needs_compiler = plan.component("cuda")->provider != Provider::machine ||
                                  request.requirement("gcc") != nullptr;
      if (!needs_compiler) continue;
      const auto* torch = find_candidate(decision.chosen, "torch");
      if (auto gcc = resolve_compiler(plan.component("cuda")->version,
                                      torch == nullptr ? Version() : torch->version, request,
                                      machine, catalog, plan))
        plan.components.push_back(std::move(*gcc));
    }
    const auto* own = release_of_driver(catalog, decision.constraints.target.driver);
    const auto cuda = plan.component("cuda")->version.first(2);
    if (own != nullptr && cuda > own->version)
      plan.notes.push_back(
          fmt::format("driver {} runs CUDA {}'s machine code, but not its PTX, so build for your "
                      "GPU's own architecture",
                      decision.constraints.target.driver, cuda));
  }

  [[nodiscard]] Provider provider_of(const Candidate& candidate) const {
    if (candidate.name == "python")
      return decision.uses_own_python ? Provider::machine : Provider::python;
    if (is_framework(catalog, candidate.name))
      return candidate.is_installed ? Provider::machine : Provider::python;

    const bool is_there =
        candidate.name == "cuda" && has(decision.constraints.toolkits, candidate.version) &&
        !any(machine.store.parts, [&](const Part& part) {
          return part.name == "cuda" && !part.version.differs(candidate.version, 2);
        });
    if (is_there) return Provider::machine;
    return request.is_for_system ? Provider::system : Provider::store;
  }

  void add_component(const Candidate& candidate) {
    ResolvedComponent resolved{
        candidate.name,
        candidate.version,
        candidate.built_with(),
        "",
        provider_of(candidate),
        reason_for(candidate, decision.chosen, decision.constraints, search)};
    for (const auto& requirement : decision.constraints.requirements) {
      if (requirement.name != candidate.name || requirement.versions.empty()) continue;
      const auto named = find_version(requirement.versions, 1);
      const bool is_exact = requirement.versions.starts_with("==");
      if (is_exact && named.size() > resolved.version.size()) resolved.version = named;
      // A bare number would mean its first patch.
      const auto clauses =
          names_one_version(requirement.versions) ? series_range(named) : requirement.versions;
      resolved.versions += (resolved.versions.empty() ? "" : ",") + clauses;
    }
    if (candidate.name == "python" && decision.uses_own_python) resolved.why = machine.python->path;
    if (const auto* old = machine.framework(candidate.name);
        old != nullptr && decision.uses_own_python && Version(old->version) != candidate.version)
      plan.notes.push_back("this replaces the installed " + package_text(*old));
    resolved.is_unlisted = candidate.is_unlisted;
    if (candidate.is_unlisted)
      plan.notes.push_back(
          candidate_text(candidate, catalog) + " is not in cudamedic's tables, so " +
          (is_framework(catalog, candidate.name)
               ? "the GPU, CUDA, cuDNN and Python that it needs are unknown and were not checked"
               : "its package source has to confirm this build"));
    plan.components.push_back(std::move(resolved));
  }

  void add_bundled_cudnn() {
    const auto* user = first_where(decision.chosen, [](const Candidate& candidate) {
      return candidate.release->brings_cudnn && !candidate.is_installed &&
             candidate.release->preferred("cudnn").known();
    });
    if (user == nullptr) return;
    plan.components.push_back({.name = "cudnn",
                               .version = user->release->preferred("cudnn"),
                               .provider = Provider::python,
                               .why = "it comes with " + component_title(catalog, user->name)});
  }
};

}  // namespace

void write_resolution(const Decision& decision, const Request& request, const Machine& machine,
                      Search& search, Resolution& plan) {
  ResolutionWriter{decision, request, machine, search, plan}.run();
}

}  // namespace cudamedic::resolve
