#include "resolve/situation.hpp"

#include "catalog/compatibility.hpp"

namespace cudamedic::resolve {

Situation::Situation(const Machine& surveyed, const Goal& wanted, const Catalog& tables)
    : machine(surveyed),
      goal(wanted),
      catalog(tables),
      gpus(surveyed.visible_gpus()),
      driver(surveyed.driver.effective_version()),
      torch(surveyed.framework("torch")) {
  const auto* prediction = machine.build(goal.system.value_or(BuildSystem::torch_extension));
  // Without a CUDA torch, there are no CMake files of torch's to follow.
  if (prediction == nullptr) prediction = machine.build(BuildSystem::cmake_find_cuda);
  if (prediction != nullptr) build = *prediction;
  if (build.has_nvcc) toolkit = machine.toolkit(build.toolkit);
}

bool Situation::builds_with_torch() const {
  if (!goal.system) return goal.builds && torch != nullptr && goal.libraries.empty();
  return goal.system == BuildSystem::torch_extension || goal.system == BuildSystem::torch_cmake;
}

bool Situation::builds_with_cmake() const {
  return goal.system && goal.system != BuildSystem::torch_extension;
}

bool Situation::builds_with_cpp_extension() const {
  return torch != nullptr && builds_with_torch() && !builds_with_cmake();
}

bool Situation::torch_reads(std::string_view entry) const {
  if (!builds_with_cpp_extension()) return true;
  return !entry.empty() && !any(torch_extensions(catalog).arch_entries, [&](const auto& row) {
    return matches(before(entry, "+PTX"), row.first) &&
           !satisfies(Version(torch->version), row.second);
  });
}

const BuildPrediction* Situation::torch_cmake_build() const {
  const bool may_read_them =
      torch != nullptr && builds_with_torch() && goal.system != BuildSystem::torch_extension;
  return may_read_them ? machine.build(BuildSystem::torch_cmake) : nullptr;
}

bool Situation::suits_goal(const Version& cuda) const {
  const bool follows_torch = torch != nullptr && (builds_with_torch() || !goal.builds);
  const auto is_unmet = [&](const Requirement& rule) {
    return rule.name == "cuda" && !satisfies(cuda, rule.versions);
  };
  return !(cuda < goal.min_cuda) && !any(goal.requirements, is_unmet) &&
         !(follows_torch && cuda.differs(torch->cuda, 1));
}

bool Situation::breaks_goal(const Version& cuda) const {
  return any(goal.breakages, [&](const Breakage& breakage) {
    return breakage.when.name == "cuda" && satisfies(cuda, breakage.when.versions);
  });
}

bool Situation::runs_here(const Version& cuda) const {
  const auto is_unsupported = [&](const Gpu* gpu) {
    const auto support = toolkit_support(catalog, cuda, gpu->sm);
    return support == TargetSupport::dropped || support == TargetSupport::too_new;
  };
  return !is_driver_too_old(catalog, driver, cuda) && !any(gpus, is_unsupported);
}

bool Situation::keeps_toolkit() const {
  return goal.builds && toolkit != nullptr && toolkit->can_build() && suits_goal(toolkit->version);
}

Version Situation::component_version(const std::string& component) const {
  if (component == "cuda") return toolkit == nullptr ? Version() : toolkit->version;
  if (component == "python") return machine.python ? machine.python->version : Version();
  if (component == "gcc") return build.compiler.kind == "gcc" ? build.compiler.version : Version();
  if (const auto* package = machine.framework(component)) return Version(package->version);
  const auto* tool = machine.build_tool(component);
  return tool == nullptr ? Version() : tool->version;
}

bool Situation::manages_kernel_module() const {
  const auto& platform = machine.platform;
  return platform.container.empty() && !platform.is_wsl && !platform.jetson &&
         !machine.driver.is_assumed;
}

}  // namespace cudamedic::resolve
