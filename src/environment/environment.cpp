#include "environment/environment.hpp"

#include <fmt/format.h>

#include "diagnose/advice.hpp"
#include "diagnose/diagnose.hpp"
#include "diagnose/stacks.hpp"
#include "diagnose/toolkit_choice.hpp"
#include "environment/draft.hpp"
#include "util/ranges.hpp"

namespace cudamedic {
namespace {

tl::unexpected<Error> no_toolkit(const Case& c, const std::string& wanted, const Version& cuda) {
  Strings installed;
  for (const auto& toolkit : c.machine.toolkits) {
    if (toolkit.can_build()) add_once(installed, toolkit.version.text());
  }
  auto remedy = install_toolkit(c, cuda);
  if (c.machine.variable("MODULEPATH") != nullptr)
    remedy.summary =
        fmt::format("see `module avail cuda` for something like `module load cuda/{}`, or {}", cuda,
                    remedy.summary);
  return no_environment(
      fmt::format("{}, and {}", wanted,
                  installed.empty() ? "no toolkit is installed"
                                    : "there is only " + join_as_prose(installed)),
      remedy);
}

Result<const Toolkit*> named_toolkit(const Case& c, const Version& cuda) {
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
    return no_environment(fmt::format("no CUDA {} is installed, or known to cudamedic", cuda),
                          {"see which toolkits there are", {"cudamedic list"}});
  return no_toolkit(c, fmt::format("CUDA {} was asked for", cuda), newest);
}

Result<const Toolkit*> fitting_toolkit(const Case& c) {
  const auto* best = toolkit_to_build_with(c);
  const auto is_dropped = [&](const Gpu* gpu) {
    return toolkit_support(c.catalog, best->version, gpu->sm) == TargetSupport::dropped;
  };
  if (best != nullptr && (c.gpus.empty() || !std::ranges::all_of(c.gpus, is_dropped))) return best;
  const auto who = c.builds_with_torch() && c.torch != nullptr && c.torch->cuda.known()
                       ? package_text(*c.torch)
                       : c.goal.title;
  return no_toolkit(c, fmt::format("{} needs CUDA {} to build", who, c.wanted_cuda()),
                    c.wanted_cuda());
}

// The toolkit of the stack, if it has one that compiles.
const Toolkit* stacked_toolkit(const Case& c, const Stack* stack) {
  const auto* part = stack == nullptr ? nullptr : c.machine.store.part_of(*stack, "cuda");
  const auto* toolkit =
      part == nullptr ? nullptr : c.machine.toolkit(c.machine.store.folder_of(*part));
  return toolkit == nullptr || toolkit->nvcc.empty() ? nullptr : toolkit;
}

const Stack* choose_stack(const Case& c, const EnvironmentWish& wish) {
  const auto& store = c.machine.store;
  if (!wish.stack.empty()) return store.stack(wish.stack);
  const auto* required = required_stack(c.machine, c.goal);
  const auto* usual = store.stack(store.default_stack);
  for (const auto* stack : {required, c.machine.project ? nullptr : usual}) {
    if (stack == nullptr || stack->cuda.differs(wish.cuda, 2)) continue;
    // The default gives way only to a toolkit that would build where it cannot.
    const auto* better = c.goal.builds && !wish.cuda.known() && !c.suits_goal(stack->cuda)
                             ? best_toolkit(c)
                             : nullptr;
    if (stack == required || better == nullptr) return stack;
  }
  return nullptr;
}

Result<const Toolkit*> choose_toolkit(const Case& c, const EnvironmentWish& wish) {
  if (const auto* stacked = stacked_toolkit(c, c.stack)) return stacked;
  if (c.stack != nullptr) {
    auto same = named_toolkit(c, c.stack->cuda);
    return same || c.stack->cuda[0] < 11
               ? same
               : named_toolkit(c, c.stack->cuda.first(1)).or_else([&](const Error&) {
                   return same;
                 });
  }
  if (wish.cuda.known()) return named_toolkit(c, wish.cuda);
  const auto* rule =
      !c.machine.project
          ? nullptr
          : first_where(c.machine.project->requirements, [](const VersionRule& item) {
              return item.component == "cuda" && item.versions.starts_with("==");
            });
  return rule == nullptr ? fitting_toolkit(c)
                         : named_toolkit(c, find_version(rule->versions, 1).first(2));
}

Result<EnvironmentPlan> plan_for_building(Case c, const EnvironmentWish& wish) {
  const auto toolkit = choose_toolkit(c, wish);
  if (!toolkit) return fail(toolkit.error());
  if (c.stack == nullptr) c.stack = stack_around(c.machine.store, **toolkit);
  const auto* usual = c.machine.store.stack(c.machine.store.default_stack);
  const auto* by_cmake = c.machine.build(BuildSystem::torch_cmake);
  const bool is_another_toolkit = by_cmake != nullptr && by_cmake->toolkit != (*toolkit)->path;
  c.toolkit = *toolkit;
  Draft draft(c.machine, wish.links_home);
  const auto& cuda = c.toolkit->version;
  if (!c.suits_goal(cuda))
    draft.note(fmt::format("CUDA {} is as asked, but this build wants {}", cuda, c.wanted_cuda()));
  if (is_driver_too_old(c.catalog, c.machine.driver.effective_version(), cuda))
    draft.note(fmt::format("this driver is too old to run what CUDA {} builds", cuda));
  if (usual != nullptr && usual != c.stack && !wish.cuda.known() && wish.stack.empty() &&
      required_stack(c.machine, c.goal) == nullptr && !c.machine.project)
    draft.note(fmt::format(
        "the default stack's CUDA {} does not suit this build; --cuda {} takes it anyway",
        usual->cuda, usual->cuda));
  plan_stack_variables(c, draft);
  const auto home = plan_toolkit_variables(c, draft);
  if (const auto compiler = plan_compiler(c, draft); !compiler) {
    // A stack is chosen to be run as well.
    if (c.stack == nullptr) return fail(compiler.error());
    draft.note(fmt::format("{}; `cudamedic install gcc` adds one to the stack",
                           before(compiler.error().message, "\n")));
  }
  plan_architectures(c, draft);
  plan_jobs(c, draft);
  plan_loader_path(c, draft, home);
  plan_development_libraries(c, draft, is_another_toolkit);
  for (const auto& finding : check_rule("requirement-unmet", c)) draft.note(finding.message);
  if (wish.stands_alone) draft.restate(home);
  return draft.plan();
}

}  // namespace

tl::unexpected<Error> no_environment(const std::string& reason, const Fix& remedy) {
  auto message = reason + "\n" + remedy.summary;
  for (const auto& step : remedy.commands) {
    if (!step.text.empty() && !step.text.starts_with("export ")) message += "\n" + step.text;
  }
  return fail(message);
}

Result<EnvironmentPlan> plan_environment(const Machine& machine, const Goal& goal,
                                         const Catalog& catalog, const EnvironmentWish& wish) {
  Case c(machine, goal, catalog);
  c.stack = choose_stack(c, wish);
  if (machine.project && c.stack == nullptr && !wish.cuda.known()) {
    for (const auto& finding : check_rule("requirement-unmet", c)) {
      if (has(finding.fix.commands, Step("cudamedic install")))
        return no_environment(finding.message + ": " + finding.evidence.at(0), finding.fix);
    }
  }
  const bool builds = goal.builds || wish.cuda.known();
  auto plan = builds ? plan_for_building(c, wish) : fail("");
  if (plan || (builds && !wish.may_only_run)) return plan;
  c.toolkit = nullptr;
  Draft draft(machine, wish.links_home);
  plan_stack_variables(c, draft);
  plan_loader_path(c, draft, "");
  if (!builds) return draft.plan();
  const bool has_only_wheels =
      any(machine.packages, &Package::uses_cuda) && !any(machine.toolkits, &Toolkit::can_build);
  if (draft.plan().changes.empty() && !has_only_wheels && c.stack == nullptr) return plan;
  const auto why = lines(plan.error().message);
  draft.note(fmt::format("this is only for running, since {}. To build, {}", why.at(0), why.at(1)));
  return draft.plan();
}

}  // namespace cudamedic
