#include "diagnose/stacks.hpp"

#include <fmt/format.h>

#include <functional>

#include "model/stack_plan.hpp"
#include "util/ranges.hpp"

namespace cudamedic {
namespace {

bool is_stored_kind(const std::string& component) {
  return has(Pieces{"cuda", "cudnn", "tensorrt", "nccl"}, component);
}

const Stack* best_stack(const Store& store, const std::function<bool(const Stack&)>& is_fit) {
  const auto merit = [&](const Stack& stack) {
    std::vector<std::array<int, 3>> versions;
    for (const auto& part : store.parts_of(stack))
      versions.push_back({part.version[0], part.version[1], part.version[2]});
    const auto* toolkit = store.part_of(stack, "cuda");
    return std::tuple(stack.name == store.default_stack, stack.cuda[0], stack.cuda[1],
                      toolkit != nullptr && !toolkit->selection.is_runtime_only, stack.parts.size(),
                      versions);
  };
  const Stack* best = nullptr;
  for (const auto& stack : store.stacks) {
    if (is_fit(stack) && (best == nullptr || merit(stack) > merit(*best))) best = &stack;
  }
  return best;
}

bool is_met_outside_store(const Machine& machine, const VersionRule& rule) {
  if (rule.component == "cuda") {
    return any(machine.toolkits, [&](const Toolkit& toolkit) {
      return toolkit.can_build() && !toolkit.owner.is_store() && meets_rule(toolkit.version, rule);
    });
  }
  return any(machine.libraries, [&](const Library& library) {
    return library.name == rule.component && !library.owner.is_store() &&
           meets_rule(library.version(), rule);
  });
}

}  // namespace

bool meets_rule(const Version& version, const VersionRule& rule) {
  return version.known() &&
         (names_one_version(rule.versions) ? !version.differs(find_version(rule.versions, 1), 3)
                                           : satisfies(version.first(3), rule.versions));
}

const Stack* fitting_stack(const Store& store, const std::vector<VersionRule>& rules) {
  return best_stack(store, [&](const Stack& stack) {
    if (stack.name != store.default_stack && any(store.parts_of(stack), &Part::is_for_lock_only))
      return false;
    return std::ranges::all_of(rules, [&](const VersionRule& rule) {
      const auto* part = store.part_of(stack, rule.component);
      return !is_stored_kind(rule.component) ||
             (part != nullptr && meets_rule(part->version, rule));
    });
  });
}

const Stack* required_stack(const Machine& machine, const Goal& goal) {
  const auto& store = machine.store;
  if (const auto& project = machine.project) {
    if (!project->lock) return fitting_stack(store, project->requirements);
    Strings ids;
    Strings runtime_ids;
    for (auto part : project->lock->parts) {
      ids.push_back(part.id);
      part.selection.is_runtime_only = true;
      if (part.name != "gcc") runtime_ids.push_back(part_id(part));
    }
    const auto stack_with = [&](const Strings& wanted) {
      return best_stack(store, [&](const Stack& stack) {
        return std::ranges::is_permutation(stack.parts, wanted);
      });
    };
    return stack_with(ids) != nullptr ? stack_with(ids) : stack_with(runtime_ids);
  }
  const bool is_profile = goal.requirement("cuda") != nullptr;
  return is_profile ? fitting_stack(store, goal.requirements) : nullptr;
}

const Stack* stack_around(const Store& store, const Toolkit& toolkit) {
  const auto* part = store.part_at(toolkit.path);
  return best_stack(
      store, [&](const Stack& stack) { return part != nullptr && has(stack.parts, part->id); });
}

std::string lasting_path(const Store& store, const Stack& stack) {
  return stack.name == store.default_stack ? store.default_link() : store.folder_of(stack);
}

void check_project(const Case& c, Report& report) {
  const auto& project = *c.machine.project;
  const bool has_stack = required_stack(c.machine, c.goal) != nullptr;
  Strings lacking;
  Strings lacking_in_python;
  for (const auto& rule : project.requirements) {
    const auto spec = spec_text({rule.component, rule.versions});
    if (is_stored_kind(rule.component)) {
      if (!has_stack && (project.lock || !is_met_outside_store(c.machine, rule)))
        lacking.push_back(spec);
    } else if (rule.component != "gcc" && rule.component != "driver") {
      const auto version = c.component_version(rule.component);
      if (!meets_rule(version, rule))
        lacking_in_python.push_back(version.known() ? fmt::format("{}, not {}", spec, version)
                                                    : spec);
    }
  }
  if (!lacking.empty() || (project.lock && !has_stack)) {
    report.add(Severity::error, "this project's stack is not installed",
               {project.path + " needs " + join_as_prose(lacking.empty() ? project.needs : lacking),
                project.lock ? "the store does not have the versions of its lock file" : ""},
               {"install it", {"cudamedic install"}});
  }
  if (!lacking_in_python.empty()) {
    report.add(
        Severity::error, "this project needs " + join(lacking_in_python, "; "),
        {project.path,
         c.machine.python ? "the Python is " + c.machine.python->path : "no Python is on PATH"},
        {"activate the project's environment, or make one", {"cudamedic install --env .venv"}});
  }
}

}  // namespace cudamedic
