#include "build/preparation.hpp"
#include "catalog/compatibility.hpp"
#include "diagnose/diagnose.hpp"
#include "diagnose/remedies.hpp"
#include "diagnose/report.hpp"
#include "packaging/remedies.hpp"

namespace cudamedic::build {

Goal build_goal(const Recipe* recipe, Goal of_folder, const Platform& platform,
                const Catalog& catalog) {
  auto goal = std::move(of_folder);
  if (recipe != nullptr) {
    const Goal usual{.builds = true,
                     .system = BuildSystem::torch_extension,
                     .tools = {"python-headers"},
                     .requirements = {{"torch", ""}}};
    goal = named_goal(catalog, recipe->goal, platform).value_or(usual);
    if (recipe->goal != recipe->name) goal.title = recipe->name;
    append(goal.requirements, recipe->requirements);
    goal.min_cuda = recipe->min_cuda.or_else(goal.min_cuda);
  }
  // The copy has nothing of an earlier build, and is built without isolation.
  goal.folder.reset();
  std::erase_if(goal.breakages, [](const Breakage& breakage) { return breakage.is_mended; });
  return goal;
}

std::vector<Finding> blocking_findings(const Machine& machine, Goal goal, const Recipe* recipe,
                                       bool is_python, bool uses_cuda, const Catalog& catalog) {
  if (is_python) {
    std::erase_if(goal.tools,
                  [](const std::string& tool) { return tool == "ninja" || tool == "cmake"; });
    add_once(goal.tools, "python-headers");
  }
  const diagnose::Case c(machine, goal, catalog);
  const bool patches_torch_paths = goal.system == BuildSystem::torch_cmake;
  auto findings = diagnose::diagnose(machine, goal, catalog);
  std::erase_if(findings, [&](const Finding& finding) {
    const auto& traits = catalog.traits(finding.id);
    // `build` sets the job count itself, and a port corrects torch's CMake files.
    const bool is_handled =
        (finding.id == "build-out-of-memory" && finding.subject.kind == Subject::Kind::variable) ||
        (finding.id == "cuda-path-hardcoded" && patches_torch_paths);
    return finding.severity != Severity::error || is_handled ||
           !(traits.stops == FindingTraits::Stops::build ||
             (uses_cuda && traits.is_about_building()));
  });
  // `fix` does not know the goal of a recipe or of a fetched source.
  for (auto& finding : findings) {
    if (!finding.remedy.actions().empty()) finding.remedy.shortcut.clear();
  }
  if (is_python && !machine.python)
    findings.push_back({"build-dependency-missing",
                        diagnose::about_tool("python"),
                        Severity::error,
                        "there is no Python to build for",
                        {},
                        {"name one with --python"}});
  if (uses_cuda && c.builds_with_torch() && c.torch != nullptr && !c.torch->uses_cuda())
    findings = {{"framework-cpu-only",
                 diagnose::about(*c.torch),
                 Severity::error,
                 {"{package} has no CUDA to build against", package_text(*c.torch)},
                 {c.torch->path},
                 packaging::resolve_remedy(meet(diagnose::cuda_build_of("torch")), c)}};
  for (const auto* gpu : c.gpus) {
    if (recipe == nullptr || gpu->sm == 0 || gpu->sm >= recipe->lowest_sm) continue;
    findings.push_back(
        {"requirement-unmet",
         diagnose::about(*gpu),
         Severity::error,
         {"{package} needs a GPU of sm_{lowest} or newer", recipe->name, recipe->lowest_sm},
         {{"this is {gpu}", gpu_text(*gpu)}},
         {"use another GPU, or skip this package"}});
  }
  return findings;
}

}  // namespace cudamedic::build
