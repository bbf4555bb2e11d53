#pragma once

#include "diagnose/case.hpp"
#include "environment/environment.hpp"

namespace cudamedic::environment {

using diagnose::Case;

// A plan being built. It records only real changes, so planning again gives an empty plan.
class Draft {
 public:
  // With no `links_home`, there are no link trees.
  Draft(const Machine& machine, std::string links_home)
      : machine_(machine), links_home_(std::move(links_home)) {}

  // Empty when it is not set.
  [[nodiscard]] std::string value(const std::string& name) const;
  // An entry of a variable, with its links followed.
  [[nodiscard]] std::string real_path(const std::string& name, const std::string& entry) const;
  [[nodiscard]] bool lists(const std::string& name, const std::string& folder) const;

  void set(const std::string& name, const std::string& value, const std::string& reason) {
    change({Action::Kind::set, {name, value}}, reason);
  }
  void unset(const std::string& name, const std::string& reason) {
    change({Action::Kind::unset, {name}}, reason);
  }
  void put_first(const std::string& name, const std::string& folder, const std::string& reason) {
    change({Action::Kind::prepend, {name, folder}}, reason);
  }
  // Like `put_first`, but does nothing if the folder is already listed.
  void add(const std::string& name, const std::string& folder, const std::string& reason);
  void drop(const std::string& name, const std::string& entry, const std::string& reason);
  // Also records the build variables that are already correct.
  void restate(const std::string& home);
  [[nodiscard]] bool is_in_link_tree(const std::string& path) const;
  void note(std::string text) { plan_.notes.push_back(std::move(text)); }

  void name_stack(std::string name) { plan_.stack = std::move(name); }
  // The path of a link tree of these sources; empty when there can be none.
  std::string link_tree(const std::string& name, std::vector<LinkTree::Source> sources);

  [[nodiscard]] const EnvironmentPlan& plan() const { return plan_; }

 private:
  void change(const Action& action, const std::string& reason);

  const Machine& machine_;
  std::string links_home_;
  EnvironmentPlan plan_;
};

// The parts of a plan. `c.toolkit` is the chosen one.

// Returns the value for CUDA_HOME.
std::string plan_toolkit_variables(const Case& c, Draft& draft);
Planned<void> plan_compiler(const Case& c, Draft& draft);
void plan_architectures(const Case& c, Draft& draft);
void plan_jobs(const Case& c, Draft& draft);
void plan_development_libraries(const Case& c, Draft& draft, bool is_another_toolkit);
// Adds `c.stack`'s libraries and programs, and removes those of other stacks.
void plan_stack_variables(const Case& c, Draft& draft);
// `home` and `c.toolkit` may be absent.
void plan_loader_path(const Case& c, Draft& draft, const std::string& home);

// The component's part in `c.stack`; null when there is no such part, or no stack.
inline const Part* stack_part(const Case& c, const std::string& component) {
  return c.stack == nullptr ? nullptr : c.machine.store.part_of(*c.stack, component);
}
// nvcc's flags without those that name the host compiler.
std::string without_ccbin(const std::string& flags);

// The toolkit other than the chosen one whose own folder holds `path`, or null.
const Toolkit* other_toolkit_at(const Case& c, const std::string& path);

}  // namespace cudamedic::environment
