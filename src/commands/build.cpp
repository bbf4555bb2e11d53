#include "commands/build.hpp"

#include "build/replacement.hpp"
#include "commands/build_published.hpp"
#include "commands/environment.hpp"
#include "os/command.hpp"
#include "os/files.hpp"
#include "porting/porter.hpp"
#include "util/path.hpp"

namespace cudamedic::commands {
namespace {

// For --download-only: caches `requirements`, and those that the package's `metadata` names.
Result<BuildResult> cache_requirements(const BuildRequest& request, const Strings& requirements,
                                       const std::string& metadata, const BuildOutcome& outcome,
                                       Reporter& reporter) {
  if (request.downloads.pip != nullptr)
    TRY(build::download_requirements(requirements, metadata, request.downloads));
  reporter.status("Cached", "the same command with --offline now needs no network");
  return BuildResult{Exit::done, outcome};
}

// The plan that the recipe or a local folder allows. This needs no download, so a build that cannot
// succeed is refused before any.
Result<BuildPlan> early_plan(const BuildRequest& request, Surveyor& surveyor, Reporter& reporter) {
  const bool is_folder = request.target.kind == build::BuildTarget::Kind::folder;
  if (request.options.only_downloads || (!is_folder && request.target.recipe == nullptr))
    return BuildPlan();
  return plan_build(request, TRY(read_source(request, is_folder ? request.target.location : "")),
                    surveyor, reporter);
}

// `patch` gets the changes to the source, even if installing then fails.
Result<BuildResult> build_from_source(const BuildRequest& request, std::string& patch,
                                      Surveyor& surveyor, Reporter& reporter) {
  const auto folder =
      TRY(build::fetch_source(request.target, request.machine, request.catalog, request.downloads));
  const auto source = TRY(read_source(request, folder));
  if (request.options.only_downloads) {
    auto reader = os::live_reader();
    const auto ports = porting::foresee_ports(reader, source.folder, request.machine, source.goal,
                                              request.catalog);
    // The machine that builds may lack this one's ninja and cmake.
    auto bare = request.machine;
    bare.build_tools.clear();
    return cache_requirements(request, missing_tools(request, source, bare, ports),
                              reader.text(source.folder + "/PKG-INFO"), {}, reporter);
  }
  const auto plan = TRY(plan_build(request, source, surveyor, reporter));
  if (!plan.blockers.empty()) return BuildResult{Exit::found_error, {.findings = plan.blockers}};

  // Compiling a rock overwrites Lua Torch's libraries. They come back unless the rock is installed.
  const auto restore_line =
      TRY(source.kind.tool == build::ProjectKind::Tool::luarocks
              ? build::keep_torch_libraries(request.environment,
                                            backup_folder(request.environment) + "-torch")
              : std::string());
  const auto compile_and_deliver = [&]() -> Result<BuildResult> {
    const auto made = TRY(compile_source(request, plan, surveyor, reporter));
    patch = made.outcome.patch;
    if (!made.check) return BuildResult{Exit::found_error, made.outcome};
    Deliverable product{made.outcome, *made.check, request.target, plan.environment};
    product.checkout = source.inner(source.folder);
    product.restore_line = restore_line;
    product.target.recipe = source.recipe;
    return deliver_product(request, product, surveyor.host(), reporter);
  };
  auto result = compile_and_deliver();
  if (!restore_line.empty() && !(result && result->outcome.is_installed))
    TRY(os::run_shell_line(restore_line));
  return result;
}

Result<void> check_destination(const BuildRequest& request) {
  const auto& python = request.machine.python;
  const bool installs = request.options.wheel_folder.empty() && !request.options.only_downloads;
  const bool is_python = request.target.kind != build::BuildTarget::Kind::folder ||
                         build::read_project_kind(request.target.location).is_python();
  if (!installs || !is_python || !python || python->kind != "system" ||
      !os::path_exists(fmt::format("{}/lib/python{}/EXTERNALLY-MANAGED", python->prefix,
                                   python->version.first(2))) ||
      !request.environment.get("PIP_BREAK_SYSTEM_PACKAGES").empty() ||
      (request.target.recipe != nullptr && request.target.recipe->goal == "cutorch"))
    return {};
  return fail(Error::Kind::refused, python->path +
                                        " is the system's own, which pip may not change; name an "
                                        "environment with --python, or add --wheel-dir");
}

// The installed packages that the build will replace, as far as is known before the wheel exists.
Strings packages_to_replace(const BuildRequest& request) {
  const auto* recipe = request.target.recipe;
  const auto& options = request.options;
  if (request.downloads.pip == nullptr || !options.wheel_folder.empty() || options.only_downloads)
    return {};
  Strings names;
  for (const auto& installed : request.downloads.pip->installed()) {
    if (installed.name == lower_case(request.target.name) ||
        (recipe != nullptr &&
         (installed.name == recipe->name || matches_any(installed.name, recipe->replaces))))
      add_once(names, fmt::format("{} {}", installed.name, installed.version));
  }
  return names;
}

void propose_build(const BuildRequest& request, const build::WheelSearch& search,
                   Reporter& reporter) {
  const auto& target = request.target;
  reporter.status("Package", target.location.empty()
                                 ? target.name + target.versions
                                 : public_url(target.location) +
                                       (target.commit.empty() ? "" : " at " + target.commit));
  propose_wheels(search, reporter);
  if (request.machine.python) reporter.status("Python", request.machine.python->path);
  if (const auto replaced = packages_to_replace(request); !replaced.empty())
    reporter.status("Replaces", join_as_prose(replaced));
}

// One of the packages that were asked for.
struct BuildJob {
  BuildRequest request;
  build::WheelSearch search;
  BuildResult result;
};

// Shows what would be done, or why it cannot be.
Result<BuildJob> propose_job(BuildRequest request, Surveyor& surveyor, Reporter& reporter) {
  const auto& options = request.options;
  const bool is_folder = request.target.kind == build::BuildTarget::Kind::folder;
  if (options.is_in_place && !is_folder)
    return fail("-e: {} is not a folder; clone it, and name the clone", request.target.name);
  const auto search = TRY(plan_wheels(request, reporter));
  // Findings that block compiling do not matter if a published wheel turns out to fit.
  const auto plan =
      TRY(search.places.empty() ? early_plan(request, surveyor, reporter) : BuildPlan());
  BuildResult result{plan.blockers.empty() ? Exit::done : Exit::found_error,
                     {.findings = plan.blockers}};
  if (result.exit == Exit::done) {
    TRY(check_destination(request));
    propose_build(request, search, reporter);
    if (options.consent.is_dry_run && !plan.source.folder.empty())
      result.outcome = TRY(foresee_changes(request, plan, reporter));
    if (options.consent.is_dry_run && plan.source.folder.empty() && !options.patch_file.empty())
      reporter.note("a dry run fetches nothing, so it foresees ports only for a folder");
  }
  return BuildJob{std::move(request), search, std::move(result)};
}

Result<BuildResult> run_job(BuildJob& job, Surveyor& surveyor, Reporter& reporter) {
  const auto& request = job.request;
  const auto& options = request.options;
  if (!job.search.places.empty()) {
    if (const auto wheel = TRY(fetch_wheel(request, job.search, reporter)))
      return options.only_downloads
                 ? cache_requirements(request, wheel->more_requirements, wheel->check.metadata,
                                      wheel->outcome, reporter)
                 : deliver_product(request,
                                   {wheel->outcome, wheel->check, request.target,
                                    request.environment, wheel->more_requirements},
                                   surveyor.host(), reporter);
    const auto blockers = TRY(early_plan(request, surveyor, reporter)).blockers;
    if (!blockers.empty()) return BuildResult{Exit::found_error, {.findings = blockers}};
  }
  return build_from_source(request, job.result.outcome.patch, surveyor, reporter);
}

// In order, and no further than the first failure, since a later package may need an earlier one.
Result<void> run_jobs(std::vector<BuildJob>& jobs, Surveyor& surveyor, Reporter& reporter) {
  reporter.on_interrupt("the same command resumes from here");
  for (auto& job : jobs) {
    if (jobs.size() > 1) reporter.headline(Level::info, "Building", job.request.target.name);
    job.result = TRY(run_job(job, surveyor, reporter));
    if (job.result.exit != Exit::done) break;
  }
  return {};
}

Result<void> check_patch_file(const std::string& path) {
  const auto place = os::path_exists(path) ? path : parent_path(os::absolute_path(path));
  if (path.empty() || (!os::folder_exists(path) && access(place.c_str(), W_OK) == 0)) return {};
  return fail("--patch {}: no file can be written there", path);
}

Result<void> save_patch(const std::vector<BuildJob>& jobs, const std::string& path,
                        Reporter& reporter) {
  std::string patch;
  for (const auto& job : jobs) patch += job.result.outcome.patch;
  if (!patch.empty()) TRY(os::write_named_file(path, patch));
  reporter.status("Patch",
                  patch.empty() ? "there is no change to save" : path + ", for `patch -p1`");
  return {};
}

Exit report_jobs(const std::vector<BuildJob>& jobs, const BuildOptions& options,
                 Reporter& reporter) {
  std::vector<BuildOutcome> outcomes;
  for (const auto& job : jobs) {
    outcomes.push_back(job.result.outcome);
    outcomes.back().target = public_url(options.packages.at(outcomes.size() - 1));
  }
  const auto* failed =
      first_where(jobs, [](const BuildJob& job) { return job.result.exit != Exit::done; });
  if (failed != nullptr && failed->result.exit == Exit::found_error) {
    const auto& findings = failed->result.outcome.findings;
    reporter.failure_reason(
        (jobs.size() == 1 ? "nothing was" : failed->request.target.name + " was not") +
        " installed" + (findings.empty() ? "" : ": " + findings[0].message.text()));
  }
  reporter.built(outcomes);
  return failed == nullptr ? Exit::done : failed->result.exit;
}

}  // namespace

Result<Exit> run_build(const BuildOptions& options, const Host& host, Reporter& reporter) {
  auto surveyor = TRY(Surveyor::open(options.machine, host));
  auto environment = host.environment;
  // --gpu says what to build for, so it overrides these.
  for (const auto* name : {"TORCH_CUDA_ARCH_LIST", "CUDAARCHS"}) {
    if (!options.machine.assume.gpu.empty()) environment.assign(name, std::nullopt);
  }
  TRY(read_cuda_option(options.cuda));
  TRY(check_patch_file(options.patch_file));
  std::vector<build::BuildTarget> targets;
  for (const auto& package : options.packages)
    targets.push_back(TRY(build::read_build_target(package, host.catalog)));
  const auto machine = TRY(surveyor.survey_with(environment));
  const auto pip =
      machine.python ? std::optional(build::Pip(*machine.python, environment)) : std::nullopt;
  const auto cache = os::live_reader().future_real_path(os::cache_home(environment) + "/builds");
  const build::Downloads downloads{pip ? &*pip : nullptr, environment, cache, options.is_offline,
                                   options.find_links};

  std::vector<BuildJob> jobs;
  jobs.reserve(targets.size());
  for (const auto& target : targets)
    jobs.push_back(TRY(propose_job({options, host.catalog, environment, target, machine, downloads},
                                   surveyor, reporter)));
  const bool is_possible =
      !any(jobs, [](const BuildJob& job) { return job.result.exit != Exit::done; });
  const bool needs_consent = options.wheel_folder.empty() || options.consent.is_dry_run;
  const bool goes_on = is_possible && TRY(needs_consent ? options.consent.ask(reporter) : true);
  const auto ran = goes_on ? run_jobs(jobs, surveyor, reporter) : Result<void>();
  if (!options.patch_file.empty()) TRY(save_patch(jobs, options.patch_file, reporter));
  TRY(ran);
  return report_jobs(jobs, options, reporter);
}

}  // namespace cudamedic::commands
