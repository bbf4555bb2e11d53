#include "diagnose/rules.hpp"

namespace cudamedic::diagnose {

void check_build_isolation(const Case& c, Report& report) {
  const auto& folder = c.goal.folder;
  if (!folder || !folder->hides_torch || c.torch == nullptr || !c.machine.python) return;
  report.add(
      about_project(folder->path), Severity::warning,
      "a plain `pip install` of this folder will not see torch",
      {"setup.py imports torch, and pip builds in an empty environment of its own"},
      {.summary = "build against the torch that is installed",
       .commands = {packaging::installer_line(
           *c.machine.python, {Action::Kind::pip_install, {"--no-build-isolation", folder->path}})},
       .shortcut = packaging::cudamedic_line(c.machine, {"build", folder->path})});
}

}  // namespace cudamedic::diagnose
