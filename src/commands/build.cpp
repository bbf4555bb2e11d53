#include "commands/build.hpp"

#include <ctime>

#include "build/extension_record.hpp"
#include "build/replacement.hpp"
#include "commands/build_published.hpp"
#include "commands/change_runner.hpp"
#include "commands/environment.hpp"
#include "os/command.hpp"
#include "os/files.hpp"
#include "repair/installers.hpp"
#include "util/path.hpp"

namespace cudamedic::commands {
namespace {

struct BuildResult {
  Exit exit = Exit::done;
  BuildOutcome outcome;
};

// A product that has passed its check, with everything needed to install it.
struct Deliverable {
  BuildOutcome outcome;
  build::ProductCheck check;
  build::BuildTarget target;    // With the recipe that its source turned out to have.
  os::Environment environment;  // The one that it was built in.
  Strings more_requirements;    // To install with it.
  std::string restore_line;     // Puts back what compiling has overwritten.
};

// A new folder for the files that this build replaces.
std::string backup_folder(const os::Environment& environment) {
  return fmt::format("{}/replaced/{}-{}", parent_path(os::journal_home(environment)),
                     std::time(nullptr), getpid());
}

// Tries the user's own environment first, since that is where the package will be used.
Result<void> check_import(const BuildRequest& request, const Deliverable& product,
                          const Strings& command, Reporter& reporter) {
  if (command.empty() || (product.check.needs_driver && !request.machine.driver.cuda)) {
    reporter.note(command.empty() ? "it was not loaded, as no interpreter was found"
                                  : "it was not imported, as that needs the driver");
    return {};
  }
  const auto end = TRY(os::run_captured(command, request.environment));
  if (end.status == 0) return {};
  if (const auto planned = os::run_captured(command, product.environment);
      planned && planned->status == 0) {
    reporter.note(
        "it imports only with the toolkit's libraries, so start it with `cudamedic run --`");
    return {};
  }
  // Some packages look for their GPU as they are imported, and a login node has none.
  if (!request.machine.sees_gpu() && build::shows_missing_gpu(end.errors)) {
    reporter.note("it could not be imported here, as that needs a GPU");
    return {};
  }
  const auto errors = lines(trim(end.errors));
  return fail({.kind = Error::Kind::refused,
               .message = "it does not import: " +
                          (errors.empty() ? fmt::format("the interpreter ended with {}", end.status)
                                          : std::string(errors.back())),
               .output = std::string(trim(end.errors))});
}

// Returns false when an interrupted change must be undone first, and the user declines.
Result<bool> install_product(const BuildRequest& request, const Deliverable& product,
                             const Host& host, Reporter& reporter) {
  ChangeRunner changes("", request.options.consent, host, reporter,
                       {.is_offline = request.options.is_offline});
  if (!TRY(changes.begin())) return false;
  const auto& path = product.outcome.product;
  const bool is_wheel = path.ends_with(".whl");
  const auto backup = backup_folder(request.environment);
  const auto replacement =
      TRY(is_wheel ? build::prepare_wheel(path, product.more_requirements, product.target.recipe,
                                          product.check, request.downloads, backup)
                   : build::prepare_rock(path, request.environment, backup));

  JournalEntry entry{.title = "build " + file_name(path),
                     .undo_commands = replacement.undo_commands};
  if (!product.restore_line.empty()) entry.undo_commands.push_back(product.restore_line);
  if (is_wheel) entry.packages = repair::record_packages(*request.machine.python);
  const auto install = [&]() -> Result<void> {
    for (const auto& command : replacement.commands)
      TRY(os::run_shown(command, request.environment));
    if (is_wheel)
      TRY(build::record_extension(replacement.names[0], replacement.modules, product.check.files,
                                  !product.check.gpu_code.empty(), *request.downloads.pip));
    return check_import(request, product, replacement.check_command, reporter);
  };
  TRY(changes.delegate(entry, replacement.names, [&] {
    return install().map_error(
        with_suffix("; what was installed before is back, and the new one is " + path));
  }));
  if (is_wheel) build::note_origin(replacement.names[0], product.target, *request.downloads.pip);
  reporter.status("Installed", file_name(path) + "; `cudamedic undo` takes it back");
  return true;
}

// Installs the product, or saves it, or says where it is.
Result<BuildResult> deliver_product(const BuildRequest& request, const Deliverable& product,
                                    const Host& host, Reporter& reporter) {
  auto outcome = product.outcome;
  outcome.gpu_code = product.check.gpu_code;
  if (!outcome.gpu_code.empty()) reporter.status("GPU code", join(outcome.gpu_code.names(), " "));
  if (!matches_any(outcome.product, {"*.whl", "*.rock"})) {
    reporter.status("Built", outcome.product + ", from which `cmake --install` installs it");
  } else if (const auto& folder = request.options.wheel_folder; !folder.empty()) {
    outcome.product = os::absolute_path(join_path(folder, file_name(outcome.product)));
    TRY(os::copy_file_to(product.outcome.product, outcome.product));
    reporter.status("Saved", outcome.product);
  } else {
    outcome.is_installed = TRY(install_product(request, product, host, reporter));
    if (!outcome.is_installed) return BuildResult{Exit::unfinished, outcome};
  }
  return BuildResult{Exit::done, outcome};
}

// For --download-only: caches `requirements`, and those that the package's `metadata` names.
Result<BuildResult> cache_requirements(const BuildRequest& request, const Strings& requirements,
                                       const std::string& metadata, const BuildOutcome& outcome,
                                       Reporter& reporter) {
  if (request.downloads.pip != nullptr)
    TRY(build::download_requirements(requirements, metadata, request.downloads));
  reporter.status("Cached", "the same command with --offline now needs no network");
  return BuildResult{Exit::done, outcome};
}

// The blocking findings that the recipe or a local folder shows. This needs no download, so a build
// that cannot succeed is refused before any.
Result<std::vector<Finding>> early_blockers(const BuildRequest& request, Surveyor& surveyor,
                                            Reporter& reporter) {
  const bool is_folder = request.target.kind == build::BuildTarget::Kind::folder;
  if (request.options.only_downloads || (!is_folder && request.target.recipe == nullptr)) return {};
  const auto source = TRY(read_source(request, is_folder ? request.target.location : ""));
  return TRY(plan_build(request, source, surveyor, reporter)).blockers;
}

Result<BuildResult> build_from_source(const BuildRequest& request, Surveyor& surveyor,
                                      Reporter& reporter) {
  const auto folder =
      TRY(build::fetch_source(request.target, request.machine, request.catalog, request.downloads));
  const auto source = TRY(read_source(request, folder));
  if (request.options.only_downloads)
    return cache_requirements(request, missing_tools(request, source, request.machine),
                              os::live_reader().text(source.folder + "/PKG-INFO"), {}, reporter);
  const auto plan = TRY(plan_build(request, source, surveyor, reporter));
  if (!plan.blockers.empty()) return BuildResult{Exit::found_error, {.findings = plan.blockers}};
  const auto prepared = TRY(prepare_build(request, plan, reporter));

  // Compiling a rock overwrites Lua Torch's libraries. They come back unless the rock is installed.
  const auto restore_line =
      TRY(source.kind.tool == build::ProjectKind::Tool::luarocks
              ? build::keep_torch_libraries(request.environment,
                                            backup_folder(request.environment) + "-torch")
              : std::string());
  const auto compile_and_deliver = [&]() -> Result<BuildResult> {
    const auto made = TRY(compile_source(request, plan, prepared, surveyor, reporter));
    if (!made.check) return BuildResult{Exit::found_error, made.outcome};
    Deliverable product{made.outcome, *made.check, request.target, plan.environment};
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

Result<BuildResult> build_package(const BuildRequest& request, Surveyor& surveyor,
                                  Reporter& reporter) {
  const auto& options = request.options;
  const auto search = TRY(plan_wheels(request, reporter));
  // Findings that block compiling do not matter if a published wheel turns out to fit.
  const bool tries_wheel = !search.places.empty();
  auto blockers =
      TRY(tries_wheel ? std::vector<Finding>() : early_blockers(request, surveyor, reporter));
  if (!blockers.empty()) return BuildResult{Exit::found_error, {.findings = blockers}};
  TRY(check_destination(request));
  propose_build(request, search, reporter);
  const auto agreed =
      TRY(options.wheel_folder.empty() || options.consent.is_dry_run ? options.consent.ask(reporter)
                                                                     : true);
  if (!agreed) return BuildResult();

  reporter.on_interrupt("the same command resumes from here");
  if (tries_wheel) {
    if (const auto wheel = TRY(fetch_wheel(request, search, reporter)))
      return options.only_downloads
                 ? cache_requirements(request, wheel->more_requirements, wheel->check.metadata,
                                      wheel->outcome, reporter)
                 : deliver_product(request,
                                   {wheel->outcome, wheel->check, request.target,
                                    request.environment, wheel->more_requirements},
                                   surveyor.host(), reporter);
    blockers = TRY(early_blockers(request, surveyor, reporter));
    if (!blockers.empty()) return BuildResult{Exit::found_error, {.findings = blockers}};
  }
  return build_from_source(request, surveyor, reporter);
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
  const auto target = TRY(build::read_build_target(options.package, host.catalog));
  const auto machine = TRY(surveyor.survey_with(environment));
  const auto pip =
      machine.python ? std::optional(build::Pip(*machine.python, environment)) : std::nullopt;
  const auto cache = os::live_reader().future_real_path(os::cache_home(environment) + "/builds");
  const build::Downloads downloads{pip ? &*pip : nullptr, environment, cache, options.is_offline,
                                   options.find_links};
  const BuildRequest request{options, host.catalog, environment, target, machine, downloads};
  const auto result = TRY(build_package(request, surveyor, reporter));
  const auto& findings = result.outcome.findings;
  if (result.exit == Exit::found_error)
    reporter.failure_reason("nothing was installed" +
                            (findings.empty() ? "" : ": " + findings[0].message.text()));
  reporter.built(result.outcome);
  return result.exit;
}

}  // namespace cudamedic::commands
