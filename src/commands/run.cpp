

#include "commands/commands.hpp"
#include "commands/environment.hpp"
#include "commands/explain.hpp"
#include "commands/run_why.hpp"
#include "diagnose/memory_use.hpp"
#include "os/command.hpp"
#include "os/files.hpp"
#include "os/interruption.hpp"
#include "os/memory_sampler.hpp"
#include "util/path.hpp"

namespace cudamedic::commands {
namespace {

std::string allocator_settings(const os::Environment& environment) {
  const auto settings = environment.get(diagnose::kAllocatorVariable);
  return settings.empty() ? environment.get("PYTORCH_ALLOC_CONF") : settings;
}

void tune_allocator(os::Environment& environment, const Machine& machine, Reporter& reporter) {
  if (diagnose::allocator_setting(machine).empty())
    return reporter.aside(
        Level::info,
        "--tune-allocator does nothing, as it needs torch 1.10 or later in the chosen Python");
  const auto settings = diagnose::with_allocator_setting(allocator_settings(environment), machine);
  environment.assign(diagnose::kAllocatorVariable, settings);
  reporter.aside(Level::info, fmt::format("with {}={}", diagnose::kAllocatorVariable, settings));
}

// The command runs even if its memory cannot be watched.
std::optional<os::MemorySampler> start_sampler(const Machine& machine, Reporter& reporter) {
  const auto& nvml = machine.driver.nvml;
  auto sampler = os::MemorySampler::start(nvml ? nvml->path : "libnvidia-ml.so.1");
  if (sampler) return std::move(*sampler);
  reporter.aside(Level::warning, "GPU memory is not watched: " + sampler.error().message);
  return std::nullopt;
}

void report_memory(os::MemorySampler& sampler, const Machine& machine,
                   const os::Environment& environment, Reporter& reporter) {
  const auto uses = diagnose::read_memory_use(sampler.stop());
  if (uses.empty()) reporter.aside(Level::warning, "NVML gave no sample");
  for (const auto& use : uses)
    reporter.memory_used(use,
                         diagnose::memory_remedy(use, machine, allocator_settings(environment)));
}

void explain_failure(const explain::LogReading& output, const os::Environment& environment,
                     const std::string& python, Surveyor& surveyor, Reporter& reporter) {
  const auto verdict = explain::rank_symptoms(output, surveyor.catalog());
  if (verdict.symptoms.empty() && verdict.unrecognised.empty()) return;
  surveyor.refresh();
  const auto explanation = explain_on_machine(verdict, surveyor, environment, python);
  if (explanation && !explanation->findings.empty()) reporter.command_failed(*explanation);
}

// It ends as the command did.
// The default Python of `python -m cudamedic` is not that of a cudamedic which the command starts.
os::Environment for_command(os::Environment environment) {
  environment.assign("CUDAMEDIC_PYTHON", std::nullopt);
  return environment;
}

Exit exit_like(const os::ProcessResult& end) {
  if (end.signal != 0) os::die_by(end.signal);
  return static_cast<Exit>(end.status);
}

Result<os::ProcessResult> run_and_ask_why(const Strings& command, Surveyor& surveyor,
                                          Reporter& reporter) {
  const auto& shell = surveyor.host().environment;
  if (!shell.get("LD_DEBUG").empty())
    return fail("run --why reads the loader's own log, so unset LD_DEBUG");
  const auto machine = TRY(surveyor.survey({.is_for_planning = true}));
  const os::TemporaryFolder logs(shell.get("TMPDIR").empty() ? "/tmp" : shell.get("TMPDIR"));
  const auto folder = os::absolute_path(TRY(logs.path()));
  auto environment = for_command(shell);
  ask_for_loader_logs(environment, folder);
  const auto& nvml = machine.driver.nvml;
  auto sampler = nvml ? os::MemorySampler::start(nvml->path) : fail("there is no NVML");
  Result<explain::LogReading> reading;
  auto end = os::run_watched(command, environment, [&](ByteSource output) {
    reading = explain::scan_log(std::move(output), surveyor.catalog());
  });
  const auto samples = sampler ? sampler->stop() : std::vector<MemorySample>();
  TRY(end);
  auto diagnosis = diagnose_run(surveyor, command, folder, samples);
  // A Python that stopped before it imported anything shows nothing of what its program holds.
  if (diagnosis && end->status != 0 && !any(diagnosis->machine.packages, &Package::is_executable) &&
      std::erase_if(diagnosis->findings, [&](const Finding& finding) {
        return finding.id == "framework-cpu-only" &&
               !has_named(diagnosis->machine.packages, finding.subject.name);
      }) > 0)
    diagnosis->verdict = {.text = "The command failed before it loaded any CUDA code."};
  if (diagnosis) reporter.command_watched(*diagnosis);
  if (!diagnosis) reporter.aside(Level::warning, diagnosis.error().message);
  if (end->status != 0 && end->signal == 0 && reading &&
      !(diagnosis && fails_on(diagnosis->findings, false)))
    explain_failure(*reading, shell, "", surveyor, reporter);
  return end;
}

}  // namespace

Result<Exit> run_command(const RunCommandOptions& options, const Host& host, Reporter& reporter) {
  auto surveyor = TRY(Surveyor::open(options.machine, host));
  const auto& command = options.command;
  if (command.empty()) return fail("run: no command; write it after --");
  if (options.asks_why) return exit_like(TRY(run_and_ask_why(command, surveyor, reporter)));

  // The allocator that matters is that of the torch which the command imports.
  const bool is_about_memory = options.watches_memory || options.tunes_allocator;
  const auto python =
      is_about_memory && options.machine.python.empty() && matches(file_name(command[0]), "python*")
          ? os::find_program(command[0], host.environment)
          : "";
  const auto machine = TRY(surveyor.survey({.python = python}));
  const auto plan = TRY(prepare_environment(machine, options.cuda, {.only_runs = is_about_memory},
                                            surveyor, reporter));
  if (!plan) return Exit::found_error;

  auto environment = with_plan(for_command(host.environment), *plan);
  if (options.tunes_allocator) tune_allocator(environment, machine, reporter);
  auto sampler = options.watches_memory ? start_sampler(machine, reporter) : std::nullopt;
  Result<explain::LogReading> reading;
  const auto end = os::run_watched(command, environment, [&](ByteSource output) {
    reading = explain::scan_log(std::move(output), host.catalog);
  });
  if (sampler) report_memory(*sampler, machine, environment, reporter);
  TRY(end);
  const bool was_stopped = has(std::array{SIGINT, SIGTERM, SIGHUP, SIGPIPE}, end->signal);
  if (end->status != 0 && !was_stopped && reading)
    explain_failure(*reading, environment, python, surveyor, reporter);
  return exit_like(*end);
}

}  // namespace cudamedic::commands
