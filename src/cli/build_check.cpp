#include "cli/build_check.hpp"

#include "build/obstacles.hpp"
#include "build/source_tree.hpp"
#include "cli/build.hpp"
#include "environment/environment.hpp"
#include "os/files.hpp"
#include "os/own_folders.hpp"
#include "probe/source_folder.hpp"
#include "store/link_tree.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic {
namespace {

// The obstacles that remain in the planned environment.
Result<std::vector<Finding>> planned_obstacles(BuildRun& run, BuildSource& source) {
  const auto& catalog = run.invocation->catalog;
  const auto& options = run.options();
  const bool may_write =
      run.invocation->may_change() || (!options.wheel_folder.empty() && !options.dry_run);
  const auto planned =
      plan_environment(run.machine, source.goal, catalog,
                       {.cuda = Version(options.cuda),
                        .links_home = may_write ? links_home(run.own_environment) : ""});
  const auto plan = planned.value_or(EnvironmentPlan());
  if (const auto grown = create_link_trees(plan, run.invocation->reader); !grown)
    return fail(grown.error());
  run.invocation->environment = run.own_environment;
  run.invocation->take_on(plan);
  run.invocation->survey_again();
  auto machine = run.invocation->survey();
  if (!machine) return fail(machine.error());
  source.machine = std::move(*machine);
  auto obstacles = build_obstacles(source.machine, source.goal, source.recipe,
                                   source.kind.is_python(), source.uses_cuda, catalog);
  if (!planned && source.uses_cuda && obstacles.empty()) {
    const auto said = to_strings(lines(planned.error().message));
    obstacles.push_back({"toolkit-missing",
                         Severity::error,
                         said.at(0),
                         {},
                         {said.at(1), manual_steps({said.begin() + 2, said.end()})}});
  }
  return obstacles;
}

}  // namespace

std::string BuildSource::inner(const std::string& path) const {
  return recipe != nullptr && path_exists(join_path(path, recipe->folder))
             ? normal_path(join_path(path, recipe->folder))
             : path;
}

Result<BuildSource> read_source(const BuildRun& run, const std::string& folder) {
  BuildSource source{.folder = folder, .recipe = run.target.recipe};
  const auto& catalog = run.invocation->catalog;
  Goal of_folder;
  source.kind.tool = source.recipe != nullptr && source.recipe->goal == "cutorch"
                         ? ProjectKind::Tool::luarocks
                         : ProjectKind::Tool::setup_script;
  if (!folder.empty()) {
    if (source.recipe == nullptr) source.recipe = recipe_of_folder(folder, catalog);
    // A package in a repository's subfolder may reach up into it.
    source.top = run.target.kind == BuildTarget::Kind::folder ? source_top(folder) : folder;
    source.within = folder.substr(source.top.size());
    auto listing = list_source(source.top, source.within, parent_path(run.downloads.folder));
    if (!listing) return fail(listing.error());
    source.listing = std::move(*listing);
    source.kind = read_project_kind(source.inner(folder));
    if (source.kind.tool == ProjectKind::Tool::none)
      return fail(run.target.name + " has no setup.py, pyproject.toml, CMakeLists.txt or rockspec");
    Reader reader(live_tree(), "/");
    of_folder =
        goal_of_folder(reader, catalog, source.inner(folder)).value_or(Goal{.builds = true});
    of_folder.title = run.target.name;
    if (source.kind.tool == ProjectKind::Tool::luarocks) add_once(of_folder.tools, "luarocks");
  }
  if (!run.options().build_options.empty() && source.kind.tool == ProjectKind::Tool::python_backend)
    return fail(
        "--option: this project has no setup.py to take it; set its backend's variables instead");
  if (!run.options().wheel_folder.empty() && source.kind.tool == ProjectKind::Tool::cmake)
    return fail("--wheel-dir: a CMake project makes no wheel");
  source.uses_cuda = source.recipe != nullptr || source.listing.has_cuda_sources;
  source.goal = build_goal(source.recipe, std::move(of_folder), run.machine.platform, catalog);
  return source;
}

Result<Exit> check_source(BuildRun& run, BuildSource& source) {
  const auto& folder = source.folder;
  auto obstacles = planned_obstacles(run, source);
  if (!obstacles) return fail(obstacles.error());
  if (const auto empty = empty_submodules(folder);
      run.target.kind == BuildTarget::Kind::folder && !empty.empty()) {
    obstacles->push_back(
        {"build-dependency-missing",
         Severity::error,
         "its submodules are not checked out",
         {join_as_prose(empty) + ": empty"},
         {"fetch them",
          {"git -C " + shell_word(folder) + " submodule update --init --recursive"}}});
  }
  if (obstacles->empty() || run.options().forces) return Exit::done;
  const auto exit = run.refuse(*obstacles);
  run.invocation->display().paragraph("", "Nothing was compiled. --force builds in spite of this.",
                                      0);
  return exit;
}

Result<Exit> check_before_fetching(BuildRun& run) {
  const bool is_folder = run.target.kind == BuildTarget::Kind::folder;
  if (!is_folder && run.target.recipe == nullptr) return Exit::done;
  auto source = read_source(run, is_folder ? run.target.location : "");
  return source ? check_source(run, *source) : fail(source.error());
}

}  // namespace cudamedic
