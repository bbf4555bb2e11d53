#include <ctime>

#include "commands/diagnosis.hpp"
#include "explain/explain.hpp"
#include "packaging/shell_lines.hpp"
#include "project/file_ranking.hpp"
#include "project/request.hpp"
#include "util/path.hpp"

namespace cudamedic::commands {
namespace {

constexpr std::int64_t kRecentSeconds = 7L * 24 * 60 * 60;
constexpr std::uint64_t kEndOfLog = 1U << 20U;

// The newest log in the folder, if it is recent and its end shows a failure.
std::string failed_log_in(os::Reader& reader, const std::string& folder, const Catalog& catalog) {
  std::string newest;
  os::FileStatus status{.written = std::time(nullptr) - kRecentSeconds};
  for (const auto& path : reader.glob_all({folder}, {"*.log", "nohup.out", "slurm-*.out"})) {
    const auto found = reader.resolve(path);
    if (!found || found->status.written < status.written) continue;
    newest = path;
    status = found->status;
  }
  const auto file = reader.open(newest);
  if (!file) return "";
  // A longer log is cut at an even offset, as it may be UTF-16.
  auto at = (status.size - std::min(status.size, kEndOfLog)) / 2 * 2;
  const auto rest = [&](std::span<char> buffer) {
    const auto count = at < status.size ? (*file)->read(at, buffer) : 0;
    at += count;
    return count;
  };
  const auto reading = explain::scan_log(rest, catalog);
  if (!reading) return "";
  const auto verdict = explain::rank_symptoms(*reading, catalog);
  const auto is_failure = [](const auto& symptom) { return symptom.rank >= Rank::specific; };
  return any(verdict.symptoms, is_failure) || !verdict.failure.steps.empty() ? file_name(newest)
                                                                             : "";
}

}  // namespace

std::vector<NextStep> next_steps_here(Surveyor& surveyor, const Machine& machine) {
  auto& reader = surveyor.reader();
  const auto folder = reader.absolute("");
  const auto holds = [&](const Strings& patterns) {
    return !reader.glob_all({folder}, patterns).empty();
  };
  const auto line = [&](const Strings& arguments) {
    return packaging::cudamedic_line(machine, arguments);
  };
  std::vector<NextStep> steps;
  if (const auto log = failed_log_in(reader, folder, surveyor.catalog()); !log.empty())
    steps.push_back({log + " shows a failure. For its cause:",
                     line({"explain", log.starts_with('-') ? "./" + log : log})});
  if (holds({"build/temp.*"}) &&
      !holds({"build/lib.*/*.so", "build/lib.*/*/*.so", "build/lib.*/*/*/*.so",
              "build/lib.*/*/*/*/*.so", "build/lib.*/*/*/*/*/*.so"})) {
    steps.push_back({"A build in this folder did not finish. To build it with tools that fit:",
                     line({"build", "."})});
  } else if (holds({"build/CMakeCache.txt"}) && holds({"CMakeLists.txt"}) &&
             !holds({"build/cmake_install.cmake"})) {
    steps.push_back({"CMake did not finish configuring this folder. To check what it needs:",
                     line({"doctor", "--for", "."})});
  }
  const auto environment = project::environment_in(reader, folder);
  if (environment.empty() && project::has_dependency_files(reader, folder)) {
    steps.push_back(
        {"This folder is a project. To make an environment in which it runs:", line({"setup"})});
  } else if (!environment.empty() && surveyor.options().python.empty() &&
             (!machine.python ||
              reader.real_path(machine.python->prefix) != reader.real_path(environment))) {
    steps.push_back({"This project's environment is not active. To check that one:",
                     line({"doctor", "--python", ".venv"})});
  }
  return steps;
}

}  // namespace cudamedic::commands
