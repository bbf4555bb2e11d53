
#include "build/preparation.hpp"
#include "build/self_downloads.hpp"
#include "commands/build.hpp"
#include "commands/explain.hpp"
#include "diagnose/case.hpp"
#include "diagnose/report.hpp"
#include "environment/environment.hpp"
#include "os/files.hpp"
#include "os/writer.hpp"
#include "store/links.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"

namespace cudamedic::commands {
namespace {

std::string work_folder(const BuildRequest& request, const Recipe* recipe) {
  auto name = recipe == nullptr ? request.target.name : recipe->name;
  std::ranges::replace_if(name, [](char c) { return !is_word_character(c); }, '-');
  const auto& python = request.machine.python;
  return fmt::format("{}/work/{}-{:08x}", request.downloads.folder, name,
                     stable_hash(python ? python->prefix : "") >> 32U);
}

Version version_in_build(const std::string& component, const BuildRequest& request,
                         const BuildPlan& plan) {
  const auto* pip = request.downloads.pip;
  return diagnose::Case(plan.machine, plan.source.goal, request.catalog)
      .component_version(component)
      .or_else(pip == nullptr ? Version() : pip->version_of(component));
}

// Everything that the compiled objects depend on. They are reused only while it is unchanged.
std::string build_stamp(const BuildRequest& request, const BuildPlan& plan,
                        const build::Compilation& compilation) {
  auto text =
      fmt::format("{:x} {}\n", plan.source.listing.fingerprint, shell_words(compilation.options));
  if (const auto* torch = plan.machine.framework("torch"))
    text += fmt::format("{} {} {}\n", torch->path, torch->version, torch->installed);
  for (const auto* name : {"cuda", "gcc", "python", "numpy"})
    text += version_in_build(name, request, plan).text() + " ";
  for (const auto& [name, value] : compilation.environment.variables) {
    if (matches_any(name, {"CUDA*", "TORCH*", "NVCC*", "C?", "CXX*", "*[CPD]FLAGS", "*_CUDA*"}))
      text += fmt::format("\n{}={}", name, value);
  }
  return text;
}

// Copies and edits the source, and returns the reason for each adjustment that has an effect.
Result<Strings> prepare_copy(const BuildSource& source, const std::string& home,
                             const std::string& output, const std::string& stamp,
                             const build::Adjustments& adjustments, Reporter& reporter) {
  if (os::live_reader().text(home + "/stamp") == stamp) {
    reporter.note("continuing with the objects that an earlier run compiled");
  } else {
    TRY(os::remove_tree(home + "/stamp"));
    TRY(os::remove_tree(output));
    TRY(build::copy_source(source.top, source.listing, home + "/source"));
  }
  Strings reasons;
  for (const auto* adjustment : adjustments) {
    const auto edits = TRY(build::edit_copy(*adjustment, home + "/source" + source.within));
    if (edits.empty() && adjustment->set.empty() && adjustment->add.empty() &&
        adjustment->options.empty())
      continue;
    reasons.push_back(adjustment->why);
    reporter.status("Adjust", adjustment->why);
    for (const auto& edit : edits) reporter.status("", edit);
  }
  if (source.kind.is_python()) TRY(os::remove_tree(output));
  TRY(os::save_file(home + "/stamp", stamp));
  return reasons;
}

os::Environment compiler_environment(const BuildRequest& request, const BuildPlan& plan,
                                     Reporter& reporter) {
  auto environment = plan.environment;
  const auto jobs =
      request.options.jobs > 0
          ? request.options.jobs
          : to_integer(environment.get("MAX_JOBS"))
                .value_or(std::max<std::int64_t>(plan.machine.platform.cpus.value, 1));
  build::set_jobs(environment, jobs);
  // A build calls its own Python's ninja and cmake, whether or not that environment is active.
  if (plan.source.kind.is_python())
    environment.assign("PATH",
                       environment.get("PATH") + ":" + parent_path(plan.machine.python->path));
  if (plan.source.uses_cuda) environment.assign("FORCE_CUDA", "1");
  // The copy of a submodule shares the user's repository, whose index git would refresh.
  environment.assign("GIT_OPTIONAL_LOCKS", "0");
  if (plan.source.uses_cuda) {
    reporter.status("Toolkit", fmt::format("CUDA {} with gcc {}, for {}; {} jobs",
                                           version_in_build("cuda", request, plan),
                                           version_in_build("gcc", request, plan),
                                           environment.get("TORCH_CUDA_ARCH_LIST"), jobs));
  }
  return environment;
}

// Reports why the build failed, and returns those findings.
Result<std::vector<Finding>> explain_build_failure(const build::BuildFailure& failure,
                                                   const os::Environment& environment,
                                                   Surveyor& surveyor, Reporter& reporter) {
  auto explanation = TRY(explain_on_machine(failure.verdict, surveyor, environment));
  reporter.headline(Level::error, "The build failed.", "The installed packages are unchanged.");
  auto& findings = explanation.findings;
  if (failure.was_killed) {
    findings = {{"build-out-of-memory",
                 Subject(),
                 Severity::error,
                 "the compiler was killed, even with one job",
                 {"the kernel kills a process when memory runs out"},
                 {"add memory or swap, or ask the scheduler for more"}}};
    reporter.findings(findings);
    return findings;
  }
  // The planned environment already handles warnings, such as a missing GPU.
  std::erase_if(findings,
                [](const Finding& finding) { return finding.severity != Severity::error; });
  if (findings.empty() && explanation.unrecognised.empty()) {
    for (const auto& line : failure.last_lines) reporter.status("", line);
  } else {
    reporter.build_failed(explanation);
  }
  return findings;
}

}  // namespace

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
                      const Machine& machine) {
  const auto* pip = request.downloads.pip;
  return source.kind.is_python() && pip != nullptr
             ? build::missing_build_tools(source.kind, source.recipe, source.goal, machine, *pip)
             : Strings();
}

Result<PreparedBuild> prepare_build(const BuildRequest& request, const BuildPlan& plan,
                                    Reporter& reporter) {
  const auto& source = plan.source;
  const auto home = work_folder(request, source.recipe);
  TRY(os::make_folders(home));
  auto lock = TRY(os::Writer("").lock(home + "/lock"));
  if (source.kind.is_python() && !plan.machine.python)
    return fail("there is no Python to build for");

  build::Compilation compilation{.kind = source.kind,
                                 .output = home + "/output",
                                 .log = home + "/build.log",
                                 .environment = compiler_environment(request, plan, reporter)};
  const auto adjustments = build::needed_adjustments(source.recipe, [&](const std::string& name) {
    return version_in_build(name, request, plan);
  });
  for (const auto* adjustment : adjustments) {
    for (const auto& option : adjustment->options)
      compilation.options.push_back(build::filled_in(option, plan.machine, plan.environment));
  }
  append(compilation.options, request.options.tool_options);
  const auto tools = missing_tools(request, source, plan.machine);
  if (!tools.empty()) reporter.status("Tools", join(tools, " ") + ", for this build alone");
  TRY(build::supply_build_tools(tools, home + "/tools", request.downloads,
                                compilation.environment));
  TRY(build::adjust_environment(adjustments, home + "/guards", plan.machine,
                                compilation.environment));
  const auto reasons =
      TRY(prepare_copy(source, home, compilation.output, build_stamp(request, plan, compilation),
                       adjustments, reporter));
  compilation.folder = source.inner(home + "/source" + source.within);
  for (const auto& text : build::restrain_downloads(compilation, request.downloads))
    reporter.status("Network", text);
  return PreparedBuild{home, std::move(lock), std::move(compilation), reasons};
}

Result<BuildProduct> compile_source(const BuildRequest& request, const BuildPlan& plan,
                                    const PreparedBuild& prepared, Surveyor& surveyor,
                                    Reporter& reporter) {
  auto compilation = prepared.compilation;
  BuildOutcome outcome{
      .route = "source", .log = compilation.log, .adjustments = prepared.adjustments};
  reporter.status("Log", compilation.log);
  compilation.show = [&](const BuildProgress& progress) { reporter.build_progress(progress); };
  compilation.say = [&](const std::string& text) {
    reporter.progress_ended();
    reporter.note(text);
  };
  const auto attempt = build::compile(compilation, plan.machine, request.catalog);
  reporter.progress_ended();
  const auto compiled = TRY(attempt);
  if (!compiled) {
    outcome.findings =
        TRY(explain_build_failure(compiled.error(), plan.environment, surveyor, reporter));
    return BuildProduct{outcome};
  }
  const auto& made = *compiled;
  const auto tool = plan.source.kind.tool;
  const bool is_folder = tool == build::ProjectKind::Tool::cmake;
  outcome.product = is_folder ? made : join_path(prepared.folder, file_name(made));
  // Lua Torch keeps its kernels outside the rock.
  const bool needs_gpu_code = plan.source.uses_cuda && tool != build::ProjectKind::Tool::luarocks &&
                              !request.options.is_forced;
  if (!is_folder) TRY(os::rename_path(made, outcome.product));
  const auto check = TRY(build::check_product(outcome.product, prepared.folder, needs_gpu_code,
                                              plan.machine, plan.environment, request.catalog));
  if (!check.fault) return BuildProduct{outcome, check};
  reporter.status("Built", outcome.product + ", which is not installed");
  // The objects are at fault, so the next build must not reuse them.
  std::ignore = os::remove_tree(prepared.folder + "/stamp");
  outcome.findings = {*check.fault};
  reporter.findings(outcome.findings);
  return BuildProduct{outcome};
}

}  // namespace cudamedic::commands
