#pragma once

#include "diagnose/case.hpp"
#include "environment/environment.hpp"
#include "model/environment_plan.hpp"
#include "util/result.hpp"

namespace cudamedic::environment {

// A plan in the making. It records only what changes something, so that a second plan is empty.
class Draft {
 public:
  // With no `links_home`, there are no link trees.
  Draft(const Machine& machine, std::string links_home)
      : machine_(&machine), links_home_(std::move(links_home)) {}

  // Empty when it is not set.
  [[nodiscard]] std::string value(const std::string& name) const;
  // An entry of a variable, with its links followed.
  [[nodiscard]] std::string real_path(const std::string& name, const std::string& entry) const;
  [[nodiscard]] bool lists(const std::string& name, const std::string& folder) const;

  void set(const std::string& name, const std::string& value, const std::string& reason);
  void unset(const std::string& name, const std::string& reason);
  void put_first(const std::string& name, const std::string& folder, const std::string& reason);
  // Leaves the order alone if it is there already.
  void add(const std::string& name, const std::string& folder, const std::string& reason);
  void drop(const std::string& name, const std::string& entry, const std::string& reason);
  // Adds the build's settings that are right already.
  void restate(const std::string& home);
  [[nodiscard]] bool is_in_link_tree(const std::string& path) const;
  void note(std::string text) { plan_.notes.push_back(std::move(text)); }

  void name_stack(std::string name) { plan_.stack = std::move(name); }
  // The path of a link tree of these sources; empty when there can be none.
  std::string link_tree(const std::string& name, std::vector<LinkTree::Source> sources);

  [[nodiscard]] const EnvironmentPlan& plan() const { return plan_; }

 private:
  void change(const Action& action, const std::string& reason);

  const Machine* machine_;
  std::string links_home_;
  EnvironmentPlan plan_;
};

// The parts of a plan. `c.toolkit` is the chosen one.

// Returns what CUDA_HOME is to be.
std::string plan_toolkit_variables(const diagnose::Case& c, Draft& draft);
Planned<void> plan_compiler(const diagnose::Case& c, Draft& draft);
void plan_architectures(const diagnose::Case& c, Draft& draft);
void plan_jobs(const diagnose::Case& c, Draft& draft);
void plan_development_libraries(const diagnose::Case& c, Draft& draft, bool is_another_toolkit);
// For `c.stack`'s libraries and programs. Without one, it only takes other stacks away.
void plan_stack_variables(const diagnose::Case& c, Draft& draft);
// `home` and `c.toolkit` may be absent.
void plan_loader_path(const diagnose::Case& c, Draft& draft, const std::string& home);

// nvcc's flags less those that name the host compiler.
std::string without_ccbin(const std::string& flags);

// The toolkit other than the chosen one whose own folder holds `path`, or null.
const Toolkit* other_toolkit_at(const diagnose::Case& c, const std::string& path);

}  // namespace cudamedic::environment
