// From a planned build to its checked product: ports, the wheel cache, and the compiler.

#include "build/launchers.hpp"
#include "build/light_headers.hpp"
#include "build/patch.hpp"
#include "build/preparation.hpp"
#include "build/self_downloads.hpp"
#include "build/wheel_cache.hpp"
#include "build/work_folder.hpp"
#include "commands/build.hpp"
#include "commands/explain.hpp"
#include "diagnose/case.hpp"
#include "os/files.hpp"
#include "os/sha256.hpp"
#include "os/writer.hpp"
#include "porting/porter.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"

namespace cudamedic::commands {
namespace {

using Tool = build::ProjectKind::Tool;

std::string work_folder(const BuildRequest& request, const Recipe* recipe) {
  auto name = recipe == nullptr ? request.target.name : recipe->name;
  std::ranges::replace_if(name, [](char c) { return !is_word_character(c); }, '-');
  const auto& python = request.machine.python;
  return fmt::format("{}/work/{}-{:08x}", request.downloads.folder, name,
                     stable_hash(python ? python->prefix : "") >> 32U);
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

// One package's way from its source to a product.
class SourceBuild {
 public:
  SourceBuild(const BuildRequest& request, const BuildPlan& plan, Reporter& reporter)
      : request_(request),
        plan_(plan),
        source_(plan.source),
        case_(plan.machine, plan.source.goal, request.catalog),
        reporter_(reporter),
        work_(work_folder(request, source_.recipe)),
        environment_(plan.environment),
        porter_(adjusted_sources(), reader_, plan.machine, source_.goal, request.catalog) {
    take_ports(porter_.scan(), environment_);
  }

  // What has been changed so far.
  [[nodiscard]] Result<BuildOutcome> outcome(const std::string& route) const;
  Result<BuildProduct> make_product(Surveyor& surveyor);

 private:
  [[nodiscard]] Version version_of(const std::string& component) const;
  porting::Sources adjusted_sources();
  void take_ports(const std::vector<AppliedPort>& ports, os::Environment& environment);
  [[nodiscard]] Strings options() const;
  [[nodiscard]] std::string settings() const;
  [[nodiscard]] Result<build::ProductCheck> check(const std::string& product) const;
  Result<std::optional<BuildProduct>> from_cache(const std::string& entry);

  [[nodiscard]] Result<void> supply_tools(os::Environment& environment) const;
  Result<void> set_up_compilers(os::Environment& environment) const;
  Result<build::Compilation> prepare(build::Stamp stamp);
  Result<bool> recover(std::string_view output, os::Environment& environment);

  const BuildRequest& request_;
  const BuildPlan& plan_;
  const BuildSource& source_;
  diagnose::Case case_;
  Reporter& reporter_;
  build::WorkFolder work_;
  os::Reader reader_ = os::live_reader();
  os::Environment environment_;
  build::Adjustments adjustments_ = build::needed_adjustments(
      source_.recipe, [this](const std::string& name) { return version_of(name); });
  Strings reasons_;   // Of the adjustments that have an effect.
  Strings failures_;  // The output of each try that a port has answered.
  porting::Porter porter_;
};

Version SourceBuild::version_of(const std::string& component) const {
  const auto* pip = request_.downloads.pip;
  return case_.component_version(component).or_else(pip == nullptr ? Version()
                                                                   : pip->version_of(component));
}

porting::Sources SourceBuild::adjusted_sources() {
  auto sources = porting::read_sources(reader_, source_.top, source_.within);
  for (const auto* adjustment : adjustments_) {
    const auto edits = build::edit_sources(*adjustment, source_.top, source_.within, sources);
    if (edits.empty() && adjustment->set.empty() && adjustment->add.empty() &&
        adjustment->options.empty())
      continue;
    build::adjust_environment(*adjustment, plan_.machine, environment_);
    reasons_.push_back(adjustment->why);
    reporter_.status("Adjust", adjustment->why);
    for (const auto& edit : edits) reporter_.status("", edit);
  }
  return sources;
}

void SourceBuild::take_ports(const std::vector<AppliedPort>& ports, os::Environment& environment) {
  for (const auto& applied : ports) {
    reporter_.status("Port", fmt::format("{}: {}", applied.why, files_text(applied)));
    build::adjust_environment(
        {.add = find_named(request_.catalog.ports(), applied.name)->variables}, plan_.machine,
        environment);
  }
}

Result<BuildOutcome> SourceBuild::outcome(const std::string& route) const {
  BuildOutcome outcome{.route = route, .adjustments = reasons_, .ports = porter_.applied()};
  if (request_.options.patch_file.empty()) return outcome;
  auto reasons = reasons_;
  for (const auto& port : outcome.ports) reasons.push_back(port.why);
  // Several packages' paths must differ, so they start where the command was run.
  const auto here = os::current_folder();
  std::string prefix;
  if (request_.options.packages.size() > 1 && source_.top != here)
    prefix = is_within(source_.top, here) ? relative_target(here + "/patch", source_.top)
                                          : request_.target.name;
  outcome.patch =
      TRY(build::patch_of(reasons, porter_.sources(), source_.top, prefix, request_.environment));
  return outcome;
}

Strings SourceBuild::options() const {
  Strings options;
  for (const auto* adjustment : adjustments_) {
    for (const auto& option : adjustment->options)
      options.push_back(build::filled_in(option, plan_.machine, plan_.environment));
  }
  append(options, request_.options.tool_options);
  return options;
}

std::string SourceBuild::settings() const {
  return fmt::format(
      "{} {}\n{}", source_.within, shell_words(options()),
      build::toolchain_text(
          plan_.machine, case_.build, request_.downloads.pip, environment_,
          porting::build_files_code(porter_.sources()) +
              os::live_reader().text(source_.inner(source_.folder) + "/pyproject.toml")));
}

Result<build::ProductCheck> SourceBuild::check(const std::string& product) const {
  // Lua Torch keeps its kernels outside the rock.
  const bool needs_gpu_code =
      source_.uses_cuda && source_.kind.tool != Tool::luarocks && !request_.options.is_forced;
  return build::check_product(product, work_.path(), needs_gpu_code, plan_.machine,
                              plan_.environment, request_.catalog);
}

Result<std::optional<BuildProduct>> SourceBuild::from_cache(const std::string& entry) {
  const auto wheel = request_.options.skips_cache ? std::nullopt : build::find_cached_wheel(entry);
  const auto checked = wheel ? check(wheel->path) : fail("none is cached");
  if (!wheel || !checked || checked->fault) return std::nullopt;
  for (const auto& output : wheel->failures)
    take_ports(porter_.answer_errors(output), environment_);
  reporter_.status(
      "Cache", file_name(wheel->path) + " was compiled earlier, from the same source and stack");
  auto found = TRY(outcome("cache"));
  found.product = wheel->path;
  return BuildProduct{found, *checked};
}

Result<void> SourceBuild::supply_tools(os::Environment& environment) const {
  const auto tools = missing_tools(request_, source_, plan_.machine, porter_.applied());
  if (!tools.empty()) reporter_.status("Tools", join(tools, " ") + ", for this build alone");
  return build::supply_build_tools(tools, work_.path() + "/tools", request_.downloads, environment);
}

Result<void> SourceBuild::set_up_compilers(os::Environment& environment) const {
  const auto jobs =
      request_.options.jobs > 0
          ? request_.options.jobs
          : to_integer(environment.get("MAX_JOBS"))
                .value_or(std::max<std::int64_t>(plan_.machine.platform.cpus.value, 1));
  build::set_jobs(environment, jobs);
  // A build calls its own Python's ninja and cmake, whether or not that environment is active.
  if (source_.kind.is_python())
    environment.assign("PATH",
                       environment.get("PATH") + ":" + parent_path(plan_.machine.python->path));
  // The copy of a submodule shares the user's repository, whose index git would refresh.
  environment.assign("GIT_OPTIONAL_LOCKS", "0");
  TRY(build::guard_packages(work_.path() + "/guards", environment));
  if (source_.uses_cuda) {
    environment.assign("FORCE_CUDA", "1");
    reporter_.status("Toolkit",
                     fmt::format("CUDA {} with gcc {}, for {}; {}", version_of("cuda"),
                                 version_of("gcc"), environment.get("TORCH_CUDA_ARCH_LIST"),
                                 counted(static_cast<std::size_t>(jobs), "job")));
  }
  return build::install_launchers({.folder = work_.launchers(),
                                   .project_folder = source_.inner(work_.copy() + source_.within),
                                   .toolkit = case_.toolkit,
                                   .is_python = source_.kind.is_python()},
                                  porter_.sources(), environment);
}

Result<build::Compilation> SourceBuild::prepare(build::Stamp stamp) {
  // Objects name the headers that they were compiled with by their paths.
  const auto* torch = case_.torch;
  stamp.settings +=
      fmt::format("\n{} {}\n", environment_.get("CUDA_HOME"),
                  torch == nullptr ? "" : fmt::format("{} {}", torch->path, torch->installed));
  if (request_.options.skips_cache) work_.distrust();
  failures_ = work_.failures(stamp);
  for (const auto& output : failures_) take_ports(porter_.answer_errors(output), environment_);
  if (TRY(work_.refresh(source_.top, source_.listing, porter_.sources(), stamp))) {
    reporter_.note("continuing with the objects that an earlier run compiled");
  } else {
    TRY(build::plan_light_headers(porter_.sources(), work_.copy(), work_.launchers()));
  }
  if (source_.kind.is_python()) TRY(os::remove_tree(work_.output()));

  build::Compilation compilation{.kind = source_.kind,
                                 .folder = source_.inner(work_.copy() + source_.within),
                                 .output = work_.output(),
                                 .log = work_.path() + "/build.log",
                                 .driver = work_.launchers() + "/run_backend.py",
                                 .options = options(),
                                 .environment = environment_};
  TRY(supply_tools(compilation.environment));
  TRY(set_up_compilers(compilation.environment));
  for (const auto& text : build::restrain_downloads(compilation, request_.downloads))
    reporter_.status("Network", text);
  compilation.show = [this](const BuildProgress& progress) { reporter_.build_progress(progress); };
  compilation.say = [this](const std::string& text) {
    reporter_.progress_ended();
    reporter_.note(text);
  };
  compilation.recover = [this](std::string_view output, os::Environment& environment) {
    return recover(output, environment);
  };
  return compilation;
}

// Changes what a failed try calls for, and says whether another is worth while.
Result<bool> SourceBuild::recover(std::string_view output, os::Environment& environment) {
  constexpr std::size_t kMostTries = 30;
  reporter_.progress_ended();
  const auto said = replace_all(output, work_.copy() + "/", "./");
  const auto ports =
      failures_.size() < kMostTries ? porter_.answer_errors(said) : std::vector<AppliedPort>();
  if (ports.empty()) {
    const auto files = TRY(build::give_full_headers(output, work_.launchers()));
    if (!files.empty())
      reporter_.note("compiling " + join_as_prose(files) + " again, with all of torch's headers");
    return !files.empty();
  }
  take_ports(ports, environment);
  failures_.push_back(said);
  TRY(work_.remember_failure(said));
  TRY(work_.save(porter_.sources()));
  for (const auto& applied : ports) {
    const auto* port = find_named(request_.catalog.ports(), applied.name);
    if (port->recompiles) TRY(work_.discard("*.o"));
    // CMake reads the variables for flags only once.
    if (!port->variables.empty()) TRY(work_.discard("CMakeCache.txt"));
    if (!port->tools.empty()) TRY(supply_tools(environment));
  }
  return true;
}

Result<BuildProduct> SourceBuild::make_product(Surveyor& surveyor) {
  const bool is_python = source_.kind.is_python();
  if (is_python && !plan_.machine.python) return fail("there is no Python to build for");
  TRY(os::make_folders(work_.path()));
  const auto lock =
      std::make_shared<os::Descriptor>(TRY(os::Writer("").lock(work_.path() + "/lock")));
  const auto used = settings();
  const auto key = TRY(build::cache_key(used, source_.top, source_.listing, porter_.sources(),
                                        request_.catalog, request_.environment));
  const auto entry = request_.downloads.folder + "/compiled/" + key;
  if (auto cached = TRY(from_cache(entry))) return *std::move(cached);

  const auto compilation = TRY(prepare({key, used}));
  reporter_.status("Log", compilation.log);
  const auto attempt = build::compile(compilation, plan_.machine, request_.catalog);
  reporter_.progress_ended();
  const auto compiled = TRY(attempt);
  auto made = TRY(outcome("source"));
  made.log = compilation.log;
  if (!compiled) {
    made.findings =
        TRY(explain_build_failure(compiled.error(), plan_.environment, surveyor, reporter_));
    return BuildProduct{made};
  }
  const bool is_folder = source_.kind.tool == Tool::cmake;
  made.product = is_folder ? *compiled : join_path(work_.path(), file_name(*compiled));
  if (!is_folder) TRY(os::rename_path(*compiled, made.product));
  const auto checked = TRY(check(made.product));
  if (!checked.fault) {
    if (is_python) made.product = TRY(build::cache_wheel({made.product, failures_}, entry));
    return BuildProduct{made, checked, lock};
  }
  reporter_.status("Built", made.product + ", which is not installed");
  // The objects are at fault, so the next build must not reuse them.
  work_.distrust();
  made.findings = {*checked.fault};
  reporter_.findings(made.findings);
  return BuildProduct{made};
}

}  // namespace

Result<BuildOutcome> foresee_changes(const BuildRequest& request, const BuildPlan& plan,
                                     Reporter& reporter) {
  return SourceBuild(request, plan, reporter).outcome("");
}

Result<BuildProduct> compile_source(const BuildRequest& request, const BuildPlan& plan,
                                    Surveyor& surveyor, Reporter& reporter) {
  return SourceBuild(request, plan, reporter).make_product(surveyor);
}

}  // namespace cudamedic::commands
