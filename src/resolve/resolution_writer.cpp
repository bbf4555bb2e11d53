#include "resolve/resolution_writer.hpp"

#include <fmt/format.h>

#include "catalog/compatibility.hpp"
#include "resolve/compiler_choice.hpp"
#include "resolve/rationale.hpp"

namespace cudamedic::resolve {
namespace {

using Provider = ResolvedComponent::Provider;

class ResolutionWriter {
 public:
  ResolutionWriter(const Decision& decision, const Request& request, const Machine& machine,
                   Search& search, Resolution& plan)
      : decision_(&decision),
        request_(&request),
        machine_(&machine),
        catalog_(&search.catalog()),
        search_(&search),
        plan_(&plan) {}

  void run() {
    if (decision_->driver) plan_->components.push_back(*decision_->driver);
    const bool has_python =
        request_->makes_environment || request_->requirement("python") != nullptr ||
        any(decision_->chosen, [&](const Candidate& candidate) {
          return provider_of(candidate) == Provider::python && candidate.name != "python";
        });
    for (const auto& component : catalog_->components()) {
      const auto* candidate = find_candidate(decision_->chosen, component.name);
      if (candidate != nullptr && (component.name != "python" || has_python))
        add_component(*candidate);
      if (candidate == nullptr && component.name == "cudnn") add_bundled_cudnn();
      if (component.name != "gcc" || request_->is_runtime_only ||
          decision_->constraints.target.jetpack != nullptr)
        continue;
      const bool needs_compiler = plan_->component("cuda")->provider != Provider::machine ||
                                  request_->requirement("gcc") != nullptr;
      if (!needs_compiler) continue;
      const auto* torch = find_candidate(decision_->chosen, "torch");
      if (auto gcc = resolve_compiler(plan_->component("cuda")->version,
                                      torch == nullptr ? Version() : torch->version, *request_,
                                      *machine_, *catalog_, *plan_))
        plan_->components.push_back(std::move(*gcc));
    }
    const auto* own = release_of_driver(*catalog_, decision_->constraints.target.driver);
    const auto cuda = plan_->component("cuda")->version.first(2);
    if (own != nullptr && cuda > own->version)
      plan_->notes.push_back(
          fmt::format("driver {} runs CUDA {}'s machine code, but not its PTX, so build for your "
                      "GPU's own architecture",
                      decision_->constraints.target.driver, cuda));
  }

 private:
  [[nodiscard]] Provider provider_of(const Candidate& candidate) const {
    if (candidate.name == "python")
      return decision_->uses_own_python ? Provider::machine : Provider::python;
    if (is_framework(*catalog_, candidate.name))
      return candidate.is_installed ? Provider::machine : Provider::python;

    const bool is_there =
        candidate.name == "cuda" && has(decision_->constraints.toolkits, candidate.version) &&
        !any(machine_->store.parts, [&](const Part& part) {
          return part.name == "cuda" && !part.version.differs(candidate.version, 2);
        });
    if (is_there) return Provider::machine;
    return request_->is_for_system ? Provider::system : Provider::store;
  }

  void add_component(const Candidate& candidate) {
    ResolvedComponent resolved{
        candidate.name,
        candidate.version,
        candidate.built_with(),
        "",
        provider_of(candidate),
        reason_for(candidate, decision_->chosen, decision_->constraints, *search_)};
    for (const auto& requirement : decision_->constraints.requirements) {
      if (requirement.name != candidate.name || requirement.versions.empty()) continue;
      const auto named = find_version(requirement.versions, 1);
      const bool is_exact = requirement.versions.starts_with("==");
      if (is_exact && named.size() > resolved.version.size()) resolved.version = named;
      // A bare number would mean its first patch.
      const auto clauses =
          names_one_version(requirement.versions) ? series_range(named) : requirement.versions;
      resolved.versions += (resolved.versions.empty() ? "" : ",") + clauses;
    }
    if (candidate.name == "python" && decision_->uses_own_python)
      resolved.why = machine_->python->path;
    resolved.is_unlisted = candidate.is_unlisted;
    if (candidate.is_unlisted)
      plan_->notes.push_back(
          candidate_text(candidate, *catalog_) + " is not in cudamedic's tables, so " +
          (is_framework(*catalog_, candidate.name)
               ? "the GPU, CUDA, cuDNN and Python that it needs are unknown and were not checked"
               : "its package source has to confirm this build"));
    plan_->components.push_back(std::move(resolved));
  }

  void add_bundled_cudnn() {
    const auto* user = first_where(decision_->chosen, [](const Candidate& candidate) {
      return candidate.release->brings_cudnn && !candidate.is_installed &&
             candidate.release->preferred("cudnn").known();
    });
    if (user == nullptr) return;
    plan_->components.push_back({.name = "cudnn",
                                 .version = user->release->preferred("cudnn"),
                                 .provider = Provider::python,
                                 .why = "it comes with " + component_title(*catalog_, user->name)});
  }

  const Decision* decision_;
  const Request* request_;
  const Machine* machine_;
  const Catalog* catalog_;
  Search* search_;
  Resolution* plan_;
};

}  // namespace

void write_resolution(const Decision& decision, const Request& request, const Machine& machine,
                      Search& search, Resolution& plan) {
  ResolutionWriter(decision, request, machine, search, plan).run();
}

}  // namespace cudamedic::resolve
