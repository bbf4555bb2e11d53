#include "environment/environment.hpp"

#include "catalog/compatibility.hpp"
#include "diagnose/diagnose.hpp"
#include "diagnose/remedies.hpp"
#include "diagnose/report.hpp"
#include "environment/draft.hpp"
#include "packaging/remedies.hpp"
#include "resolve/stacks.hpp"
#include "resolve/toolkit_choice.hpp"

namespace cudamedic::environment {
namespace {

tl::unexpected<Finding> refuse(const Sentence& reason, const Remedy& remedy) {
  return tl::make_unexpected(
      Finding{"toolkit-missing", diagnose::about_toolkit(), Severity::error, reason, {}, remedy});
}

tl::unexpected<Finding> no_toolkit(const Case& c, const Sentence& wanted, const Version& cuda) {
  Strings installed;
  for (const auto& toolkit : c.machine.toolkits) {
    if (toolkit.can_build()) add_once(installed, toolkit.version.text());
  }
  auto remedy = packaging::install_toolkit(c, cuda);
  if (c.machine.variable("MODULEPATH") != nullptr)
    remedy.summary =
        fmt::format("see `module avail cuda` for something like `module load cuda/{}`, or {}", cuda,
                    remedy.summary);
  return refuse(
      {"{}, and {}", wanted,
       installed.empty() ? "no toolkit is installed"
                         : Sentence("there is only {installed}", join_as_prose(installed))},
      remedy);
}

Planned<const Toolkit*> named_toolkit(const Case& c, const Version& cuda) {
  const Toolkit* found = nullptr;
  for (const auto& toolkit : c.machine.toolkits) {
    if (toolkit.can_build() && !toolkit.version.differs(cuda, 2) && toolkit.version.known() &&
        (found == nullptr || found != c.toolkit))
      found = &toolkit;
  }
  if (found != nullptr) return found;
  Version newest = cuda.first(2);
  for (const auto& release : c.catalog.cuda().releases) {
    if (release.version.starts_with(cuda)) newest = release.version;
  }
  if (cuda_release(c.catalog, newest) == nullptr)
    return refuse({"no CUDA {cuda} is installed, or known to cudamedic", cuda},
                  {"see which toolkits there are", {"cudamedic list"}});
  return no_toolkit(c, {"CUDA {cuda} was asked for", cuda}, newest);
}

Planned<const Toolkit*> fitting_toolkit(const Case& c) {
  const auto* best = resolve::toolkit_to_build_with(c);
  const auto is_dropped = [&](const Gpu* gpu) {
    return toolkit_support(c.catalog, best->version, gpu->sm) == TargetSupport::dropped;
  };
  if (best != nullptr && (c.gpus.empty() || !std::ranges::all_of(c.gpus, is_dropped))) return best;
  if (c.builds_with_torch() && c.torch != nullptr && c.torch->cuda.known() &&
      !c.runs_here(c.torch->cuda))
    return refuse({"{user} is built with CUDA {cuda}, which does not support this GPU and driver",
                   package_text(*c.torch), c.torch->cuda},
                  packaging::resolve_remedy(meet(diagnose::cuda_build_of("torch")), c));
  const auto who = c.builds_with_torch() && c.torch != nullptr && c.torch->cuda.known()
                       ? package_text(*c.torch)
                       : c.goal.title;
  const auto cuda = resolve::cuda_to_install(c);
  return no_toolkit(c, {"{user} needs CUDA {cuda} to build", who, cuda}, cuda);
}

const Stack* choose_stack(const Case& c, const EnvironmentRequest& request) {
  const auto& store = c.machine.store;
  if (!request.stack.empty()) return store.stack(request.stack);
  const auto* required = resolve::required_stack(c.machine, c.goal);
  const auto* usual = store.stack(store.default_stack);
  for (const auto* stack : {required, c.machine.project ? nullptr : usual}) {
    if (stack == nullptr || stack->cuda.differs(request.cuda, 2)) continue;
    // If the default stack does not suit the build and another toolkit does, that toolkit is used.
    const auto* better = c.goal.builds && !request.cuda.known() && !c.suits_goal(stack->cuda)
                             ? resolve::best_toolkit(c)
                             : nullptr;
    if (stack == required || better == nullptr) return stack;
  }
  return nullptr;
}

Planned<const Toolkit*> choose_toolkit(const Case& c, const EnvironmentRequest& request) {
  if (const auto* part = stack_part(c, "cuda")) {
    const auto* toolkit = c.machine.toolkit(c.machine.store.folder_of(*part));
    if (toolkit != nullptr && !toolkit->nvcc.empty()) return toolkit;
  }
  if (c.stack != nullptr) {
    auto exact = named_toolkit(c, c.stack->cuda);
    if (exact || c.stack->cuda[0] < 11) return exact;
    const auto same_major = named_toolkit(c, c.stack->cuda.first(1));
    return same_major ? same_major : exact;
  }
  if (request.cuda.known()) return named_toolkit(c, request.cuda);
  if (!c.machine.project) return fitting_toolkit(c);
  for (const auto& requirement : c.machine.project->requirements) {
    if (requirement.name == "cuda" && requirement.versions.starts_with("=="))
      return named_toolkit(c, find_version(requirement.versions, 1).first(2));
  }
  return fitting_toolkit(c);
}

Planned<EnvironmentPlan> plan_for_building(Case c, const EnvironmentRequest& request) {
  const auto toolkit = choose_toolkit(c, request);
  if (!toolkit) return tl::make_unexpected(toolkit.error());
  if (c.stack == nullptr) c.stack = resolve::stack_around(c.machine.store, **toolkit);
  const auto* usual = c.machine.store.stack(c.machine.store.default_stack);
  const auto* by_cmake = c.machine.build(BuildSystem::torch_cmake);
  const bool is_another_toolkit = by_cmake != nullptr && by_cmake->toolkit != (*toolkit)->path;
  c.toolkit = *toolkit;
  Draft draft(c.machine, request.links_home);
  const auto& cuda = c.toolkit->version;
  if (!c.suits_goal(cuda))
    draft.note(fmt::format("CUDA {} was requested, but this build needs {}", cuda,
                           resolve::cuda_to_install(c)));
  if (is_driver_too_old(c.catalog, c.machine.driver.effective_version(), cuda))
    draft.note(fmt::format("this driver is too old to run what CUDA {} builds", cuda));
  if (usual != nullptr && usual != c.stack && !request.cuda.known() && request.stack.empty() &&
      resolve::required_stack(c.machine, c.goal) == nullptr && !c.machine.project)
    draft.note(fmt::format(
        "the default stack's CUDA {} does not suit this build; --cuda {} uses it anyway",
        usual->cuda, usual->cuda));
  plan_stack_variables(c, draft);
  const auto home = plan_toolkit_variables(c, draft);
  if (const auto compiler = plan_compiler(c, draft); !compiler) {
    // A stack is still useful for running programs, so this is only a note.
    if (c.stack == nullptr) return tl::make_unexpected(compiler.error());
    draft.note(fmt::format("{}; `cudamedic install gcc` adds one to the stack",
                           compiler.error().message.text()));
  }
  plan_architectures(c, draft);
  plan_jobs(c, draft);
  plan_loader_path(c, draft, home);
  plan_development_libraries(c, draft, is_another_toolkit);
  for (const auto& finding : diagnose::check_rule("requirement-unmet", c))
    draft.note(finding.message.text());
  if (request.stands_alone) draft.restate(home);
  return draft.plan();
}

}  // namespace

Strings refusal_lines(Remedy remedy) {
  // `env` sets the variables itself, once the rest is installed.
  std::erase_if(remedy.commands, [](const ShellLine& line) {
    return line.text.empty() || any(line.actions, &Action::is_variable);
  });
  return remedy.lines();
}

Planned<EnvironmentPlan> plan_environment(const Machine& machine, const Goal& goal,
                                          const Catalog& catalog,
                                          const EnvironmentRequest& request) {
  Case c(machine, goal, catalog);
  c.stack = choose_stack(c, request);
  if (machine.project && c.stack == nullptr && !request.cuda.known()) {
    for (auto& finding : diagnose::check_rule("requirement-unmet", c)) {
      if (finding.subject != diagnose::about_project("stack")) continue;
      finding.message = {"{}: {}", finding.message, finding.evidence.at(0)};
      return tl::make_unexpected(finding);
    }
  }
  const bool builds = goal.builds || request.cuda.known();
  auto plan = builds ? plan_for_building(c, request) : tl::make_unexpected(Finding());
  if (plan || (builds && !request.may_only_run)) return plan;

  c.toolkit = nullptr;
  Draft draft(machine, request.links_home);
  plan_stack_variables(c, draft);
  plan_loader_path(c, draft, "");
  if (!builds) return draft.plan();
  const bool has_only_wheels =
      any(machine.packages, &Package::uses_cuda) && !any(machine.toolkits, &Toolkit::can_build);
  if (draft.plan().changes.empty() && !has_only_wheels && c.stack == nullptr) return plan;
  const auto& why = plan.error();
  draft.note(fmt::format("this is only for running, since {}. To build, {}{}", why.message.text(),
                         why.remedy.summary,
                         why.remedy.shortcut.empty() ? "" : ": `" + why.remedy.shortcut + "`"));
  return draft.plan();
}

}  // namespace cudamedic::environment
