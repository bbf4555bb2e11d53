// Reading a package's source, and planning the environment to compile it in.

#include "build/preparation.hpp"
#include "commands/build.hpp"
#include "diagnose/report.hpp"
#include "environment/environment.hpp"
#include "os/files.hpp"
#include "store/links.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"

namespace cudamedic::commands {

std::string BuildSource::inner(const std::string& path) const {
  return recipe != nullptr && os::path_exists(join_path(path, recipe->folder))
             ? normal_path(join_path(path, recipe->folder))
             : path;
}

Result<BuildSource> read_source(const BuildRequest& request, const std::string& folder) {
  BuildSource source{.folder = folder, .recipe = request.target.recipe};
  const auto& catalog = request.catalog;
  Goal of_folder;
  source.kind.tool = source.recipe != nullptr && source.recipe->goal == "cutorch"
                         ? build::ProjectKind::Tool::luarocks
                         : build::ProjectKind::Tool::setup_script;
  if (!folder.empty()) {
    if (source.recipe == nullptr) source.recipe = build::recipe_of_folder(folder, catalog);
    // A package in a repository's subfolder may use files from the rest of the repository.
    source.top = request.target.kind == build::BuildTarget::Kind::folder ? build::source_top(folder)
                                                                         : folder;
    source.within = folder.substr(source.top.size());
    source.listing =
        TRY(build::list_source(source.top, source.within, parent_path(request.downloads.folder)));
    source.kind = build::read_project_kind(source.inner(folder));
    if (source.kind.tool == build::ProjectKind::Tool::none)
      return fail(request.target.name +
                  " has no setup.py, pyproject.toml, CMakeLists.txt or rockspec");
    auto reader = os::live_reader();
    of_folder =
        probe::goal_of_folder(reader, catalog, source.inner(folder)).value_or(Goal{.builds = true});
    of_folder.title = request.target.name;
    if (source.kind.tool == build::ProjectKind::Tool::luarocks)
      add_once(of_folder.tools, "luarocks");
  }
  if (!request.options.tool_options.empty() &&
      source.kind.tool == build::ProjectKind::Tool::python_backend)
    return fail(
        "--option: this project has no setup.py to take it; set its backend's variables instead");
  if (!request.options.wheel_folder.empty() && source.kind.tool == build::ProjectKind::Tool::cmake)
    return fail("--wheel-dir: a CMake project makes no wheel");
  if (request.options.is_in_place && !source.kind.is_python())
    return fail("-e: only a Python project is built in place");
  source.uses_cuda = source.recipe != nullptr || source.listing.has_cuda_sources;
  source.goal =
      build::build_goal(source.recipe, std::move(of_folder), request.machine.platform, catalog);
  return source;
}

Result<BuildPlan> plan_build(const BuildRequest& request, BuildSource source, Surveyor& surveyor,
                             Reporter& reporter) {
  const auto& options = request.options;
  const bool may_write = options.consent.is_possible(reporter) ||
                         (!options.wheel_folder.empty() && !options.consent.is_dry_run);
  const auto planned = environment::plan_environment(
      request.machine, source.goal, request.catalog,
      {.cuda = Version(options.cuda),
       .links_home = may_write ? os::links_home(request.environment) : ""});
  const auto variables = planned.value_or(EnvironmentPlan());
  TRY(store::create_link_trees(variables, surveyor.reader()));
  auto environment = with_plan(request.environment, variables);
  surveyor.refresh();
  auto machine = TRY(surveyor.survey_with(environment));

  auto blockers =
      build::blocking_findings(machine, source.goal, source.recipe, source.kind.is_python(),
                               source.uses_cuda, request.catalog);
  if (!planned && source.uses_cuda && blockers.empty()) blockers.push_back(planned.error());
  if (const auto empty = build::empty_submodules(source.folder);
      request.target.kind == build::BuildTarget::Kind::folder && !empty.empty()) {
    blockers.push_back(
        {"build-dependency-missing",
         diagnose::about_project("submodules"),
         Severity::error,
         "its submodules are not checked out",
         {{"{folders}: empty", join_as_prose(empty)}},
         {"fetch them",
          {"git -C " + shell_word(source.folder) + " submodule update --init --recursive"}}});
  }
  if (options.is_forced) blockers.clear();
  reporter.findings(blockers);
  if (!blockers.empty()) reporter.message("Nothing was compiled. --force builds in spite of this.");
  return BuildPlan{std::move(source), std::move(environment), std::move(machine),
                   std::move(blockers)};
}

Strings missing_tools(const BuildRequest& request, const BuildSource& source,
                      const Machine& machine, const std::vector<AppliedPort>& ports) {
  const auto* pip = request.downloads.pip;
  if (!source.kind.is_python() || pip == nullptr) return {};
  auto wanted = source.kind.requirements;
  if (source.recipe != nullptr) append(wanted, source.recipe->tools);
  for (const auto& port : ports)
    append(wanted, find_named(request.catalog.ports(), port.name)->tools);
  return build::missing_build_tools(wanted, source.goal, machine, *pip);
}

}  // namespace cudamedic::commands
