// The last lines of `setup`: what is ready, what is not, and the next command.

#include "commands/setup.hpp"
#include "os/files.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"

namespace cudamedic::commands {
namespace {

// Why `uv sync` would undo some of it; empty when it would not.
std::string difference_from_uv(const SetupInput& input, const SetupOutcome& outcome) {
  const auto& plan = outcome.plan;
  const auto& project = input.project;
  if (!has(plan.files, "uv.lock")) return "solve the project again, without regard to this GPU";
  if (outcome.environment != outcome.folder + "/.venv") return "use another environment";
  const bool is_as_locked = std::ranges::all_of(plan.packages, [&](const PinnedPackage& package) {
    return any(project.all.locked,
               [&](const formats::FileRequirement& pin) { return pin.name == package.name; }) &&
           !any(project.all.locked, [&](const formats::FileRequirement& pin) {
             return pin.name == package.name && pin.label != after(package.version, "+");
           });
  });
  if (is_as_locked && plan.changed_pins.empty() && !plan.compiles_cuda() &&
      input.options.extras.empty() && plan.conda_packages.empty())
    return "";
  return "put back the packages of uv.lock";
}

}  // namespace

Exit report_setup_end(const SetupInput& input, const SetupOutcome& outcome, Reporter& reporter) {
  const auto& plan = outcome.plan;
  reporter.set_up(outcome);
  const auto here = os::current_folder();
  const auto shown = is_within(outcome.environment, here)
                         ? "./" + relative_target(here + "/file", outcome.environment)
                         : outcome.environment;
  const auto activate =
      input.folder.is_conda()
          ? "conda activate " + shell_word(outcome.environment)
          : "source " +
                shell_word((shown.starts_with("./") ? shown.substr(2) : shown) + "/bin/activate");
  if (!outcome.is_ready) {
    Strings failed;
    for (const auto& check : outcome.checks) {
      if (check.has_failed()) failed.push_back(check.id());
    }
    reporter.failure_reason("the environment is not ready: " + join_as_prose(failed) + " failed");
    reporter.headline(
        Level::error, "Not ready:",
        join_as_prose(failed) + " failed. " +
            (outcome.is_applied
                 ? "The rest is installed. Mend that, and run the same command again. To work in "
                   "it meanwhile:"
                 : "The environment is as it was. Mend that, and run the same command again."));
    if (outcome.is_applied) reporter.suggest_command(activate);
    return Exit::found_error;
  }
  if (const auto difference = input.project.is_uv_project ? difference_from_uv(input, outcome) : "";
      !difference.empty())
    reporter.note("`uv run` and `uv sync` would " + difference +
                  "; activate the environment or use `uv run --active --no-sync`, and "
                  "`cudamedic setup` in place of `uv sync`");
  const bool has_run = any(
      outcome.checks, [](const Check& check) { return check.needs_gpu() && check.has_passed(); });
  for (const auto& check : outcome.checks) {
    if (check.suite == "project" && check.status == Check::Status::skipped)
      reporter.note("not proven: " + check.detail);
  }
  reporter.headline(
      Level::success, "Ready.",
      fmt::format("{}{} To use it:", has_run ? "It works on the GPU." : "Nothing has run on a GPU.",
                  plan.left_out.empty() ? "" : " Some of what the project names is left out."));
  reporter.suggest_command(activate);
  return Exit::done;
}

}  // namespace cudamedic::commands
