#include "build/fetch.hpp"
#include "formats/package_records.hpp"
#include "formats/pins.hpp"
#include "os/files.hpp"

namespace cudamedic::build {

Strings missing_build_tools(Strings wanted, const Goal& goal, const Machine& machine,
                            const Pip& pip) {
  // Without ninja, torch compiles one file at a time, and all of them again after a failure.
  if (goal.system == BuildSystem::torch_extension || has(goal.tools, "ninja"))
    wanted.emplace_back("ninja");
  for (const auto& rule : goal.requirements) {
    // CMake 4 refuses projects that ask for one before 3.5.
    if (rule.name == "cmake") wanted.push_back("cmake" + rule.versions + ",<4");
  }
  Strings missing;
  for (const auto& requirement : wanted) {
    for (const auto& pin : formats::read_requirements_text(requirement).pins) {
      if (!marker_holds(pin.marker, machine.python ? machine.python->version : Version(),
                        machine.platform.architecture))
        continue;
      const auto* program = machine.build_tool(pin.name);
      const auto version = pip.version_of(pin.name);
      const bool is_there =
          program != nullptr
              ? satisfies(program->version, pin.specifiers)
              // Building with a different numpy would make a wheel that cannot load.
              : version.known() && (pin.name == "numpy" || satisfies(version, pin.specifiers));
      if (!is_there && !pin.name.starts_with("torch") && !pin.name.empty())
        add_once(missing, requirement);
    }
  }
  return missing;
}

Result<void> supply_build_tools(const Strings& requirements, const std::string& folder,
                                const Downloads& downloads, os::Environment& environment) {
  if (requirements.empty()) return {};
  environment.assign("PYTHONPATH",
                     std::string(trim(folder + ":" + environment.get("PYTHONPATH"), ":")));
  environment.assign("PATH", folder + "/bin:" + environment.get("PATH"));
  Strings arguments = {"--target", folder};
  append(arguments, downloads.pip_options());
  append(arguments, requirements);
  TRY(os::remove_tree(folder));
  TRY(os::make_folders(downloads.wheels()));
  return downloads.pip->run("install", arguments);
}

Result<void> download_requirements(Strings requirements, std::string_view metadata,
                                   const Downloads& downloads) {
  for (const auto& need : formats::read_requires_dist(metadata)) {
    const auto version = downloads.pip->version_of(need.name);
    if (!need.is_for_extra() && need.name != "torch" &&
        !(version.known() && satisfies(version, need.specifiers)))
      requirements.push_back(need.name + need.specifiers);
  }
  if (requirements.empty()) return {};
  append(requirements, {"--dest", downloads.wheels(), "--prefer-binary"});
  TRY(os::make_folders(downloads.wheels()));
  return downloads.pip->run("download", requirements);
}

}  // namespace cudamedic::build
