#pragma once

#include "model/check.hpp"
#include "model/store.hpp"

namespace cudamedic::inline model {

// One component of a planned stack.
struct ResolvedComponent {
  enum class Provider : std::uint8_t {
    store,    // `install` gets it.
    machine,  // It is there already.
    python,   // pip or conda gets it, or a framework brings it.
    system,   // The system's package manager gets it.
  };

  std::string name;
  Version version;
  Version cuda;          // Of a framework's build.
  std::string versions;  // What else may stand for `version` within its minor release.
  Provider provider = Provider::store;
  std::string why;
  bool is_unlisted = false;  // The tables have no facts on this release.
};

// Something that a project's files ask for and that a plan does not honour.
struct LeftOut {
  std::string name;
  std::string reason;

  bool operator==(const LeftOut&) const = default;
};

// The answer to `cudamedic plan`.
struct Resolution {
  std::vector<ResolvedComponent> components;  // None when the request is impossible.
  std::string jetpack;
  Strings assumptions;
  Strings notes;
  std::vector<LeftOut> left_out;
  std::vector<Strings> pip_calls;  // The arguments of each `pip install`.
  Strings conda_packages;
  Strings commands;  // The same, as shell lines.

  Strings reasons;
  std::string nearest_change;
  Strings nearest_specs;

  [[nodiscard]] const ResolvedComponent* component(std::string_view name) const {
    return find_named(components, name);
  }
};

// What `cudamedic install` has done, or would do.
struct Installation {
  bool is_applied = false;
  std::string path;  // The stack's folder.
  std::vector<Part> parts;
  Strings commands;  // Of --system.
  Strings removals;  // The packages that those remove.
  std::vector<Finding> findings;
  std::vector<Check> checks;
};

// A shell line for root.
struct SystemCommand {
  std::string line;  // It removes no package.
  // Only for a driver, which may have to push other packages out: the line that allows that, and
  // the packages that both lines install.
  std::string removing_line;
  Strings packages;
};

// What `cudamedic install --system` would have root do.
struct SystemPlan {
  std::vector<SystemCommand> commands;
  Strings removals;    // The packages that the commands remove.
  Strings afterwards;  // Lines that are left to the user, since they ask questions or restart.
  Strings packages;    // Those that `undo` removes if they were new. A driver is never among them.
  Strings undo_commands;
  Strings notes;

  // The commands as they would run.
  [[nodiscard]] Strings lines() const {
    Strings all;
    for (const auto& command : commands)
      all.push_back(removals.empty() || command.packages.empty() ? command.line
                                                                 : command.removing_line);
    return all;
  }
};

}  // namespace cudamedic::inline model
