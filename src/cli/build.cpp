#include "cli/build.hpp"

#include <fmt/format.h>

#include <ctime>

#include "build/build_tools.hpp"
#include "build/replacement.hpp"
#include "cli/build_check.hpp"
#include "cli/change_run.hpp"
#include "os/command.hpp"
#include "os/files.hpp"
#include "os/own_folders.hpp"
#include "output/findings_text.hpp"
#include "output/json_output.hpp"
#include "repair/installers.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic {
namespace {

// Whether a published wheel fits, and is now the product.
Result<bool> try_published(BuildRun& run, const Strings& request) {
  const auto wheel = fetch_published(request, run.downloads);
  const bool is_only_way =
      run.target.recipe != nullptr && !run.target.recipe->wheel_component.empty();
  if (!wheel && is_only_way) {
    auto error = wheel.error();
    if (is_absent(wheel)) error.kind = Error::Kind::refused;
    return fail(error);
  }
  if (!wheel) {
    run.say("Wheel",
            is_absent(wheel) ? "none is published for this Python" : wheel.error().message);
    for (const auto line : is_absent(wheel) ? Pieces() : lines(wheel.error().output))
      run.say("", std::string(line));
    return false;
  }
  const TemporaryFolder work(run.downloads.folder);
  // One without any compiled code compiles when it runs, or needs no GPU code.
  const bool needs_gpu_code = run.target.recipe != nullptr || !wheel->ends_with("-any.whl");
  const auto check = work.path().and_then([&](const std::string& folder) {
    return check_product(*wheel, folder, needs_gpu_code, run.machine, run.own_environment,
                         run.invocation->catalog);
  });
  if (!check) return fail(check.error());
  if (const auto& fault = check->fault) {
    const auto why =
        fmt::format("{} does not fit: {}{}", file_name(*wheel),
                    fault->id == "framework-cpu-only" ? "it is for the CPU" : fault->message,
                    fault->evidence.empty() ? "" : "; " + fault->evidence[0]);
    if (is_only_way) return fail(Error::Kind::refused, why);
    run.say("Wheel", why);
    return false;
  }
  run.say("Wheel", file_name(*wheel) + " is published, and fits");
  run.outcome = {.route = "published", .product = *wheel};
  run.check = *check;
  if (!has(request, "--index-url"))
    run.more_requirements.assign(request.begin() + 1, request.end());
  return true;
}

// In the user's own environment first, since that is where it will be used.
Result<void> prove_import(BuildRun& run, const Strings& proof) {
  if (proof.empty() || (run.check.needs_driver && !run.machine.driver.cuda)) {
    run.say("note", proof.empty() ? "it was not loaded, as no interpreter was found"
                                  : "it was not imported, as that needs the driver");
    return {};
  }
  const auto end = run_captured(proof, run.own_environment);
  if (!end || end->status == 0) return end.map([](const Captured&) {});
  if (const auto planned = run_captured(proof, run.invocation->environment);
      planned && planned->status == 0) {
    run.say("note",
            "it imports only with the toolkit's libraries, so start it with `cudamedic run --`");
    return {};
  }
  // Some packages look for their GPU as they are imported, and a login node has none.
  if (!run.machine.sees_gpu() &&
      matches_any(lower_case(end->errors),
                  {"*no nvidia driver*", "*no cuda gpus*", "*unknown compute capability*",
                   "*libcuda.so.1*", "*no cuda-capable*"})) {
    run.say("note", "it could not be imported here, as that needs a GPU");
    return {};
  }
  const auto said = lines(trim(end->errors));
  return fail({.kind = Error::Kind::refused,
               .message = "it does not import: " +
                          (said.empty() ? fmt::format("the interpreter ended with {}", end->status)
                                        : std::string(said.back())),
               .output = std::string(trim(end->errors))});
}

Result<Exit> install_product(BuildRun& run) {
  auto& invocation = *run.invocation;
  ChangeRun changes(invocation, "");
  const auto is_clear = changes.begin();
  if (!is_clear || !*is_clear) return is_clear.map([](bool) { return Exit::unfinished; });
  const auto& product = run.outcome.product;
  const bool is_wheel = product.ends_with(".whl");
  const auto keep = run.keep_folder();
  const auto replacement = is_wheel
                               ? prepare_wheel(product, run.more_requirements, run.target.recipe,
                                               run.check, run.downloads, keep)
                               : prepare_rock(product, run.own_environment, keep);
  if (!replacement) return fail(replacement.error());

  JournalEntry entry{.title = "build " + file_name(product),
                     .undo_commands = replacement->undo_commands};
  if (!run.restoring_line.empty()) entry.undo_commands.push_back(run.restoring_line);
  if (is_wheel) entry.packages = record_packages(*run.machine.python);
  const auto installed = changes.delegate(entry, replacement->names, [&] {
    Result<void> result;
    for (const auto& command : replacement->commands)
      result = result.and_then([&] { return run_shown(command, run.own_environment); });
    return result.and_then([&] { return prove_import(run, replacement->proof); })
        .map_error([&](Error error) {
          error.message += "; what was installed before is back, and the new one is " + product;
          return error;
        });
  });
  if (!installed) return fail(installed.error());
  if (is_wheel) note_origin(replacement->names[0], run.target, *run.downloads.pip);
  run.outcome.is_installed = true;
  run.say("Installed", file_name(product) + "; `cudamedic undo` takes it back");
  return Exit::done;
}

Result<Exit> deliver_product(BuildRun& run) {
  auto& outcome = run.outcome;
  outcome.gpu_code = run.check.gpu_code;
  if (!outcome.gpu_code.empty()) run.say("GPU code", join(outcome.gpu_code.names(), " "));
  if (!matches_any(outcome.product, {"*.whl", "*.rock"})) {
    run.say("Built", outcome.product + ", from which `cmake --install` installs it");
    return Exit::done;
  }
  if (run.options().wheel_folder.empty()) return install_product(run);
  const auto saved =
      absolute_path(join_path(run.options().wheel_folder, file_name(outcome.product)));
  return copy_file_to(outcome.product, saved).map([&] {
    outcome.product = saved;
    run.say("Saved", saved);
    return Exit::done;
  });
}

Result<void> check_destination(const BuildRun& run) {
  const auto& python = run.machine.python;
  const bool installs = run.options().wheel_folder.empty() && !run.options().download_only;
  const bool is_python = run.target.kind != BuildTarget::Kind::folder ||
                         read_project_kind(run.target.location).is_python();
  if (!installs || !is_python || !python || python->kind != "system" ||
      !path_exists(fmt::format("{}/lib/python{}/EXTERNALLY-MANAGED", python->prefix,
                               python->version.first(2))) ||
      !run.own_environment.get("PIP_BREAK_SYSTEM_PACKAGES").empty() ||
      (run.target.recipe != nullptr && run.target.recipe->goal == "cutorch"))
    return {};
  return fail(Error::Kind::refused, python->path +
                                        " is the system's own, which pip may not change; name an "
                                        "environment with --python, or add --wheel-dir");
}

// As far as that is known before the wheel is there.
Strings packages_to_replace(const BuildRun& run) {
  const auto* recipe = run.target.recipe;
  const auto& options = run.options();
  if (run.downloads.pip == nullptr || !options.wheel_folder.empty() || options.download_only)
    return {};
  Strings names;
  for (const auto& installed : run.downloads.pip->installed()) {
    if (installed.name == lower_case(run.target.name) ||
        (recipe != nullptr &&
         (installed.name == recipe->name || matches_any(installed.name, recipe->replaces))))
      add_once(names, fmt::format("{} {}", installed.name, installed.version));
  }
  return names;
}

Result<Exit> run_stages(BuildRun& run) {
  const auto& options = run.options();
  const auto request = options.from_source
                           ? Strings()
                           : published_request(run.target, run.machine, run.invocation->catalog);
  if (!request) return fail(request.error());
  // With a wheel in sight, what a build lacks may not matter.
  auto exit = request->empty() && !options.download_only ? check_before_fetching(run) : Exit::done;
  if (exit != Exit::done) return exit;
  if (const auto usable = check_destination(run); !usable) return fail(usable.error());
  const auto& target = run.target;
  run.say("Package", target.location.empty()
                         ? target.name + target.versions
                         : public_url(target.location) +
                               (target.commit.empty() ? "" : " at " + target.commit));
  if (!request->empty()) run.say("Wheel", request->front() + ", if one is published that fits");
  if (run.machine.python) run.say("Python", run.machine.python->path);
  if (const auto replaced = packages_to_replace(run); !replaced.empty())
    run.say("Replaces", join_as_prose(replaced));
  const auto agreed =
      options.wheel_folder.empty() || options.dry_run ? run.invocation->consent() : true;
  if (!agreed || !*agreed) return agreed.map([](bool) { return Exit::done; });

  say_when_interrupted("\ncudamedic: interrupted; the same command goes on from here\n");
  const auto is_published = request->empty() ? false : try_published(run, *request);
  if (!is_published) return fail(is_published.error());
  if (*is_published && options.download_only)
    exit = download_requirements(run.more_requirements, run.check.metadata, run.downloads).map([] {
      return Exit::done;
    });
  if (!*is_published) exit = build_from_source(run);
  if (exit != Exit::done) return exit;
  if (!options.download_only) return deliver_product(run);
  run.say("Cached", "the same command with --offline now needs no network");
  return exit;
}

}  // namespace

std::string BuildRun::keep_folder() const {
  return fmt::format("{}/replaced/{}-{}", parent_path(journal_home(own_environment)),
                     std::time(nullptr), getpid());
}

void BuildRun::say(std::string_view lead, const std::string& text) const {
  invocation->display().row(lead, text, 10, lead == "note" ? Tone::doubtful : Tone::strong);
  invocation->flush();
}

Exit BuildRun::refuse(const std::vector<Finding>& findings) {
  for (const auto& finding : findings) render_finding(invocation->display(), finding);
  append(outcome.findings, findings);
  return Exit::found_error;
}

Result<Exit> run_build(Invocation& invocation) {
  // --gpu says what to build for, so it outranks these.
  for (const auto* name : {"TORCH_CUDA_ARCH_LIST", "CUDAARCHS"}) {
    if (!invocation.options.gpu.empty()) invocation.environment.assign(name, std::nullopt);
  }
  if (const auto cuda = invocation.named_cuda(); !cuda) return fail(cuda.error());
  auto target = read_build_target(invocation.options.target, invocation.catalog);
  auto machine = target.and_then([&](const BuildTarget&) { return invocation.survey(); });
  if (!machine) return fail(machine.error());
  const auto& environment = invocation.environment;
  const auto pip =
      machine->python ? std::optional(Pip(*machine->python, environment)) : std::nullopt;
  const auto cache = Reader(live_tree(), "/").future_real_path(cache_home(environment) + "/builds");
  BuildRun run{&invocation,
               std::move(*target),
               std::move(*machine),
               {pip ? &*pip : nullptr, environment, cache, invocation.options.offline},
               environment};
  auto exit = run_stages(run);
  if (!run.outcome.is_installed && !run.restoring_line.empty()) {
    if (const auto restored = run_shell_line(run.restoring_line); !restored)
      return fail(restored.error());
  }
  if (exit == Exit::found_error)
    invocation.failure =
        "nothing was installed" +
        (run.outcome.findings.empty() ? "" : ": " + run.outcome.findings[0].message);
  if (exit && invocation.options.json) invocation.verbatim = build_outcome_json(run.outcome);
  return exit;
}

}  // namespace cudamedic
