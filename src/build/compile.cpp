#include "build/compile.hpp"

#include <fcntl.h>

#include "build/launchers.hpp"
#include "build/self_downloads.hpp"
#include "os/files.hpp"
#include "os/reader.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"

namespace cudamedic::build {
namespace {

using Tool = ProjectKind::Tool;

std::vector<Strings> build_commands(const Compilation& compilation, const Machine& machine) {
  const auto& kind = compilation.kind;
  Strings command = {"cmake", "-S", ".", "-B", compilation.output, "-DCMAKE_BUILD_TYPE=Release"};
  if (const auto* torch = machine.framework("torch"))
    command.push_back("-DCMAKE_PREFIX_PATH=" + torch->path + "/share/cmake");
  // --pack-binary-rock would have a rock's own `make install` write over the installed one.
  const auto tree = "--tree=" + compilation.output;
  if (kind.tool == Tool::luarocks)
    command = {"luarocks", "make", tree, "--deps-mode=all", kind.backend};
  if (kind.tool == Tool::setup_script)
    command = {machine.python->path, "-u",         compilation.driver, "setup.py",
               "bdist_wheel",        "--dist-dir", compilation.output};
  append(command, compilation.options);
  if (kind.tool == Tool::python_backend) {
    command = {machine.python->path, "-u", compilation.driver, kind.backend, compilation.output};
    append(command, kind.backend_path);
  }
  if (kind.tool == Tool::cmake) return {command, {"cmake", "--build", compilation.output}};
  if (kind.tool == Tool::luarocks)
    return {command, {"luarocks", "pack", tree, rock_name(kind.backend)}};
  return {command};
}

// ninja writes "[3/21]", and CMake's makefiles "[ 14%]".
void read_progress(std::string_view line, BuildProgress& progress) {
  const auto mark = trim(before(line.substr(std::min<std::size_t>(line.size(), 1)), "]"));
  if (!line.starts_with('[')) return;
  const auto done = to_integer(before(before(mark, "/"), "%"));
  const auto total = mark.ends_with('%') ? -100 : to_integer(after(mark, "/"));
  if (!done || !total) return;
  progress.done = *done;
  progress.total = *total;
}

// Runs the build commands once, and returns the exit status.
Result<int> try_once(const Compilation& compilation, const Machine& machine,
                     const os::Descriptor& log) {
  const auto started = std::chrono::steady_clock::now();
  BuildProgress progress;
  std::string line;
  const auto take_output = [&](std::string_view bytes) {
    os::write_all(log.get(), bytes);
    for (const char letter : bytes) {
      if (letter != '\n' && line.size() < 32) line += letter;
      if (letter == '\n') read_progress(std::exchange(line, ""), progress);
    }
    compilation.show(progress);
  };
  const auto show_memory = [&](const os::ChildProcess& build) -> Result<void> {
    progress.memory = build.session_memory();
    progress.seconds = (std::chrono::steady_clock::now() - started) / std::chrono::seconds(1);
    compilation.show(progress);
    return {};
  };
  for (const auto& command : build_commands(compilation, machine)) {
    os::write_all(log.get(), "$ " + shell_words(command) + "\n");
    const auto run = compilation.is_offline ? run_without_network : os::run_process;
    const auto end = TRY(run(command, compilation.environment,
                             {.folder = compilation.folder,
                              .streams = {os::kNullStream, os::kOutputPipe, os::kOutputPipe},
                              .isolation = os::Isolation::session,
                              .on_output = take_output,
                              .on_tick = show_memory}));
    if (end.status != 0) return end.status;
  }
  return 0;
}

// The end of what the log has gained from `start` on.
std::string output_since(const std::string& log, std::int64_t start) {
  constexpr std::int64_t kLongest = 8 << 20;
  const auto size = os::file_size(log);
  start = std::max(start, size - kLongest);
  const auto file = os::live_reader().open(log);
  std::string text(static_cast<std::size_t>(std::max<std::int64_t>(size - start, 0)), '\0');
  text.resize(file ? (*file)->read(static_cast<std::uint64_t>(start), text) : 0);
  return text;
}

Strings last_lines(std::string_view output) {
  auto found = words(output, "\r\n");
  if (found.size() > 4) found.erase(found.begin(), found.end() - 4);
  return to_strings(found);
}

Result<std::string> find_product(const Compilation& compilation) {
  if (compilation.kind.tool == Tool::cmake) return compilation.output;
  const bool is_rock = compilation.kind.tool == Tool::luarocks;
  const auto& folder = is_rock ? compilation.folder : compilation.output;
  for (const auto& name : os::names_in(folder)) {
    if (name.ends_with(is_rock ? ".rock" : ".whl") && !name.ends_with(".src.rock"))
      return join_path(folder, name);
  }
  return fail(
      {Error::Kind::refused, "the build succeeded, but produced no package", compilation.log});
}

}  // namespace

Result<Compiled> compile(Compilation compilation, const Machine& machine, const Catalog& catalog) {
  TRY(os::make_folders(compilation.output));
  const auto log = TRY(os::create_file(compilation.log, 0644));
  while (true) {
    const auto start = os::file_size(compilation.log);
    const auto status = TRY(try_once(compilation, machine, log));
    if (status == 0) return Compiled(TRY(find_product(compilation)));

    const os::Descriptor written(open(compilation.log.c_str(), O_RDONLY | O_CLOEXEC));
    if (!written) return os::last_error(compilation.log);
    lseek(written.get(), start, SEEK_SET);
    const auto reading = explain::scan_log(
        [&](std::span<char> buffer) -> Result<std::size_t> {
          return static_cast<std::size_t>(
              std::max<ssize_t>(read(written.get(), buffer.data(), buffer.size()), 0));
        },
        catalog);
    auto verdict = explain::rank_symptoms(reading.value_or(explain::LogReading()), catalog);
    const auto jobs = to_integer(compilation.environment.get("MAX_JOBS")).value_or(1);
    // The kernel may pick the build's own Python, which then prints no error.
    const bool was_killed = status == 128 + SIGKILL;
    const bool lacked_memory =
        was_killed || any(verdict.symptoms, [](const explain::Symptom& symptom) {
          return symptom.causes.at(0) == "build-out-of-memory";
        });
    const auto output = output_since(compilation.log, start);
    if (!lacked_memory && TRY(compilation.recover(output, compilation.environment))) continue;
    if (!lacked_memory || jobs <= 1)
      return Compiled(
          tl::make_unexpected(BuildFailure{std::move(verdict), was_killed, last_lines(output)}));
    set_jobs(compilation.environment, jobs / 2);
    compilation.say(fmt::format("memory ran out with {} jobs; continuing with {}", jobs, jobs / 2));
  }
}

}  // namespace cudamedic::build
