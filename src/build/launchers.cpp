#include "build/launchers.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <thread>

#include "build/compiler_flags.hpp"
#include "build/light_headers.hpp"
#include "os/command.hpp"
#include "os/files.hpp"
#include "os/identity.hpp"
#include "porting/expression.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"

namespace cudamedic::build {
namespace {

// python/run_backend.py reads these two.
constexpr const char* kFolderVariable = "CUDAMEDIC_LAUNCHERS";
constexpr const char* kTargetsVariable = "CUDAMEDIC_TARGETS";

constexpr const char* kJobsVariable = "CUDAMEDIC_JOBS";
constexpr const char* kProjectVariable = "CUDAMEDIC_PROJECT_FOLDER";
constexpr const char* kThresholdsVariable = "CUDAMEDIC_THRESHOLDS";
// The number of CUDA files that share the jobs. Unset when nvcc has no --threads.
constexpr const char* kSharersVariable = "CUDAMEDIC_CUDA_SOURCES";
constexpr const char* kCcacheVariable = "CUDAMEDIC_CCACHE";

Result<void> write_launcher(const std::string& path, const Strings& compiler) {
  const auto script =
      fmt::format("#!/bin/sh\nexec {} {} {} \"$@\"\n", shell_word(os::own_program()),
                  kLaunchCommand, shell_words(compiler));
  const auto file = TRY(os::create_file(path, 0755));
  return os::write_all(file.get(), script) ? Result<void>() : os::last_error(path);
}

// The planned environment has the targets twice, and the user may have set either.
GpuCode targets_of(const os::Environment& environment, bool is_python) {
  const auto for_torch = environment.get("TORCH_CUDA_ARCH_LIST");
  const auto for_cmake = environment.get("CUDAARCHS");
  auto targets = parse_gpu_code(words(is_python ? for_torch : for_cmake, "; "));
  for (const auto entry : words(for_torch, "; ")) {
    const auto target = parse_gpu_target(entry);
    if (entry.ends_with("+PTX") && target && has_with(targets.cubin, &GpuTarget::sm, target->sm))
      targets.ptx.push_back(*target);
  }
  return targets;
}

// The compute capabilities from which on the source compiles differently. A = follows one that it
// tests for equality.
Strings thresholds_of(const porting::Sources& sources) {
  const porting::Expression test(R"(__CUDA_ARCH__\)?\s*(>=|<=|==|<|>)\s*(\d+)0\b)");
  Strings thresholds;
  for (const auto& [path, file] : sources) {
    for (const auto& match : test.find_all(file.text())) {
      const auto comparison = porting::expanded("\\1", match, file.text());
      const bool is_above = comparison == ">" || comparison == "<=";
      const auto sm = to_integer(porting::expanded("\\2", match, file.text())).value_or(0);
      add_once(thresholds,
               std::to_string(is_above ? sm + 1 : sm) + (comparison == "==" ? "=" : ""));
    }
  }
  return thresholds;
}

Result<void> route_nvcc(const Toolkit& toolkit, const porting::Sources& sources,
                        const std::string& folder, os::Environment& environment) {
  const auto in_home = environment.get("CUDA_HOME") + "/bin/nvcc";
  TRY(write_launcher(folder + "/nvcc", {os::path_exists(in_home) ? in_home : toolkit.nvcc}));
  environment.assign("CUDA_NVCC_EXECUTABLE", folder + "/nvcc");
  environment.assign(kThresholdsVariable, join(thresholds_of(sources), " "));
  const auto cuda_sources = std::ranges::count_if(sources, [](const auto& entry) {
    return entry.first.ends_with(".cu") && !entry.second.is_aside();
  });
  if (toolkit.version >= Version("11.2"))
    environment.assign(kSharersVariable, std::to_string(cuda_sources));
  // From CUDA 13 on, Thrust and CUB lie where only nvcc looks.
  auto folders = environment.entries("CPLUS_INCLUDE_PATH");
  append(folders, os::live_reader().glob_all(toolkit.include_folders, {"cccl"}));
  if (!folders.empty()) environment.assign("CPLUS_INCLUDE_PATH", join(folders, ":"));
  return {};
}

Result<void> route_host_compiler(const std::string& folder, os::Environment& environment) {
  auto compiler = to_strings(words(environment.get("CXX")));
  if (compiler.empty()) compiler = {"c++"};
  if (!contains(compiler[0], "/")) compiler[0] = os::find_program(compiler[0], environment);
  // torch hands CXX to ninja as it is, so a space would split it.
  if (compiler[0].empty() || shell_word(folder) != folder) return {};
  environment.assign("CXX", folder + "/c++");
  return write_launcher(folder + "/c++", compiler);
}

// Waits until fewer than `jobs` compilers run, however many the build files start.
os::Descriptor take_job_slot(const std::string& folder, std::int64_t jobs) {
  while (true) {
    for (std::int64_t number = 0; number < jobs; ++number) {
      const auto path = fmt::format("{}/slot-{}", folder, number);
      os::Descriptor slot(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644));
      if (!slot || flock(slot.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return slot;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

// ninja compiles in a folder of its own, where the project's relative paths lead nowhere.
void anchor_include_folders(Strings& arguments, const std::string& project) {
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const bool is_separate = at > 0 && matches_any(arguments[at - 1], {"-I", "-isystem"});
    if (!is_separate && !matches(arguments[at], "-I?*")) continue;
    const auto folder = arguments[at].substr(is_separate ? 0 : 2);
    if (!os::path_exists(folder) && os::path_exists(join_path(project, folder)))
      arguments[at] = (is_separate ? "" : "-I") + join_path(project, folder);
  }
}

// Python's own flags hold -g, which nearly doubles the time that torch's headers take.
bool wants_debug_information(const Strings& arguments, const os::Environment& environment) {
  const auto flags = environment.get("CFLAGS") + " " + environment.get("CXXFLAGS");
  return has(arguments, "-O0") ||
         any(words(flags), [](std::string_view flag) { return flag.starts_with("-g"); });
}

TargetPolicy policy_of(const os::Environment& environment, std::int64_t jobs) {
  TargetPolicy policy{.targets = parse_gpu_code(words(environment.get(kTargetsVariable)))};
  for (const auto& entry : to_strings(words(environment.get(kThresholdsVariable)))) {
    policy.thresholds.push_back(static_cast<int>(to_integer(before(entry, "=")).value_or(0)));
    if (entry.ends_with('=')) policy.singled_out.push_back(policy.thresholds.back());
  }
  if (const auto sharers = to_integer(environment.get(kSharersVariable)))
    policy.threads = jobs / std::max<std::int64_t>(*sharers, 1);
  return policy;
}

Strings command_of(const std::string& program, Strings arguments) {
  arguments.insert(arguments.begin(), program);
  return arguments;
}

// In a child, so that the job slot stays with this process and no compiler's server can keep it.
int run_compiler(const Strings& command, const os::Environment& environment) {
  const auto end = os::run_process(
      command, environment,
      {.folder = "",
       .streams = {os::kInheritedStream, os::kInheritedStream, os::kInheritedStream}});
  return end ? end->status : 126;
}

int launch_nvcc(const std::string& nvcc, const Strings& arguments, const TargetPolicy& policy,
                const os::Environment& environment) {
  const auto wanted = command_of(nvcc, for_targets(arguments, policy, false));
  const auto cautious = command_of(nvcc, for_targets(arguments, policy, true));
  // The project names only newer GPUs. Whether it needs them shows when it is compiled for ours.
  if (wanted != cautious) {
    const auto end = os::run_process(wanted, environment, {.folder = ""});
    if (end && end->status == 0) {
      os::write_all(STDOUT_FILENO, end->output);
      os::write_all(STDERR_FILENO, end->errors);
      return 0;
    }
  }
  return run_compiler(cautious, environment);
}

}  // namespace

Result<void> install_launchers(const LauncherSettings& settings, const porting::Sources& sources,
                               os::Environment& environment) {
  const auto& folder = settings.folder;
  TRY(os::make_folders(folder));
  TRY(os::save_file(folder + "/run_backend.py", embedded_scripts().at("run_backend.py")));
  TRY(write_launcher(folder + "/launch", {}));
  environment.assign("CMAKE_CUDA_COMPILER_LAUNCHER", folder + "/launch");
  if (settings.toolkit != nullptr) TRY(route_nvcc(*settings.toolkit, sources, folder, environment));
  if (settings.is_python) TRY(route_host_compiler(folder, environment));
  // torch would put these in the launchers' place, or in front of them.
  environment.assign("PYTORCH_NVCC", std::nullopt);
  environment.assign("TORCH_NO_COMPILER_WRAPPER", "1");

  environment.assign(kFolderVariable, folder);
  environment.assign(kProjectVariable, settings.project_folder);
  environment.assign(kTargetsVariable,
                     join(targets_of(environment, settings.is_python).names(), " "));
  environment.assign(kCcacheVariable, os::find_program("ccache", environment));
  return {};
}

void set_jobs(os::Environment& environment, std::int64_t jobs) {
  for (const auto* name : {"MAX_JOBS", "CMAKE_BUILD_PARALLEL_LEVEL", kJobsVariable})
    environment.assign(name, std::to_string(jobs));
  environment.assign("MAKEFLAGS", fmt::format("-j{}", jobs));
}

int launch_compiler(const Strings& command) {
  if (command.empty()) return 2;
  auto environment = os::current_environment();
  const auto folder = environment.get(kFolderVariable);
  // Launchers can nest, as when nvcc calls the host compiler. Only the outermost one acts.
  if (folder.empty()) return os::become_command(command, environment);
  environment.assign(kFolderVariable, std::nullopt);

  const bool is_nvcc = file_name(command[0]) == "nvcc";
  auto arguments = without_fatal_warnings({command.begin() + 1, command.end()}, is_nvcc);
  const auto file = compiled_file(arguments);
  const auto jobs =
      std::max<std::int64_t>(to_integer(environment.get(kJobsVariable)).value_or(1), 1);
  const auto slot = file.empty() ? os::Descriptor() : take_job_slot(folder, jobs);
  anchor_include_folders(arguments, environment.get(kProjectVariable));
  if (const auto light = light_headers_for(file, folder); !light.empty()) {
    const auto is_include = [](const std::string& argument) {
      return matches_any(argument, {"-I*", "-isystem*"});
    };
    arguments.insert(std::ranges::find_if(arguments, is_include), "-I" + light);
  }
  if (is_nvcc) return launch_nvcc(command[0], arguments, policy_of(environment, jobs), environment);

  auto host = command_of(command[0], arguments);
  if (file.empty()) return os::become_command(host, environment);
  if (!wants_debug_information(arguments, environment)) host.emplace_back("-g0");
  const auto ccache = environment.get(kCcacheVariable);
  const bool is_cached = !ccache.empty() && !file_name(command[0]).ends_with("ccache");
  return run_compiler(is_cached ? command_of(ccache, host) : host, environment);
}

}  // namespace cudamedic::build
