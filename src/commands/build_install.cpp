// The last stage of `build`: installing a checked product, so that it can be taken back.

#include <ctime>

#include "build/extension_record.hpp"
#include "build/in_place.hpp"
#include "build/replacement.hpp"
#include "commands/build.hpp"
#include "commands/change_runner.hpp"
#include "os/command.hpp"
#include "os/files.hpp"
#include "repair/installers.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"

namespace cudamedic::commands {
namespace {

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

// What the user may trip over when the package's Python files come from the checkout.
void advise_on_checkout(const BuildRequest& request, const Deliverable& product,
                        Reporter& reporter) {
  const auto is_python_code = [](const std::string& file) {
    return file.ends_with(".py") && file_name(file) != "setup.py";
  };
  for (const auto& port :
       request.options.is_in_place ? product.outcome.ports : std::vector<AppliedPort>()) {
    if (any(port.files, is_python_code))
      reporter.note(
          fmt::format("-e leaves {} unported; --patch FILE saves the change for you to apply",
                      files_text(port)));
  }
  if (request.options.is_in_place || request.target.kind != build::BuildTarget::Kind::folder)
    return;
  const auto package = build::shadowing_package(product.check.modules, request.target.location);
  if (!package.empty())
    reporter.note(
        fmt::format("a script started in that folder imports its own {}, without the compiled "
                    "code; for those, run `cudamedic build -e {}`",
                    package, shell_word(request.target.location)));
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
  const os::TemporaryFolder work(request.downloads.folder);
  const auto scratch = TRY(work.path());
  const auto in_place =
      TRY(request.options.is_in_place
              ? build::prepare_in_place(path, product.checkout, scratch, backup + "/checkout",
                                        *request.downloads.pip, request.environment)
              : build::InPlaceInstall{.wheel = path});
  const auto replacement =
      TRY(is_wheel ? build::prepare_wheel(in_place.wheel, product.more_requirements,
                                          product.target.recipe, product.check, request.downloads,
                                          backup)
                   : build::prepare_rock(path, request.environment, backup));

  JournalEntry entry{.title = "build " + file_name(path),
                     .undo_commands = replacement.undo_commands};
  append(entry.undo_commands, in_place.undo_commands);
  if (!product.restore_line.empty()) entry.undo_commands.push_back(product.restore_line);
  if (is_wheel) entry.packages = repair::record_packages(*request.machine.python);
  const auto install = [&]() -> Result<void> {
    TRY(build::place_files(in_place));
    for (const auto& command : replacement.commands)
      TRY(os::run_shown(command, request.environment));
    if (is_wheel)
      TRY(build::record_extension(replacement.names[0], replacement.modules,
                                  in_place.locations_of(product.check.files),
                                  !product.check.gpu_code.empty(), *request.downloads.pip));
    advise_on_checkout(request, product, reporter);
    return check_import(request, product, replacement.check_command, reporter);
  };
  TRY(changes.delegate(entry, replacement.names, [&] {
    return install().map_error(
        with_suffix("; what was installed before is back, and the new one is " + path));
  }));
  if (is_wheel)
    build::note_origin(replacement.names[0], product.target, request.options.is_in_place,
                       *request.downloads.pip);
  for (const auto& [file, placed] : in_place.destinations) reporter.status("In place", placed);
  reporter.status("Installed", file_name(path) + "; `cudamedic undo` takes it back");
  return true;
}

}  // namespace

std::string backup_folder(const os::Environment& environment) {
  const auto stem = fmt::format("{}/replaced/{}-{}", parent_path(os::journal_home(environment)),
                                std::time(nullptr), getpid());
  auto folder = stem;
  for (int number = 2; os::path_exists(folder); ++number)
    folder = fmt::format("{}-{}", stem, number);
  return folder;
}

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

}  // namespace cudamedic::commands
