#include "os/command.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <thread>

#include "os/descriptor.hpp"
#include "os/files.hpp"
#include "os/process_parts.hpp"
#include "os/standard_streams.hpp"
#include "redact/credentials.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"

namespace cudamedic {
namespace {

const char* interrupted_message = "";
const char* interrupted_output = "";

void write_last_words() {
  std::ignore = write(STDERR_FILENO, interrupted_message,
                      std::char_traits<char>::length(interrupted_message));
  std::ignore =
      write(STDOUT_FILENO, interrupted_output, std::char_traits<char>::length(interrupted_output));
}

// The user's settings that name files keep their meaning in another working folder.
Environment with_absolute_paths(Environment environment) {
  for (auto& [name, value] : environment.variables) {
    const bool names_file =
        matches_any(name, {"TMPDIR", "CONDARC", "NETRC", "SSL_CERT_*", "*_CA_BUNDLE", "PIP_CERT",
                           "*_FIND_LINKS", "*_CONSTRAINT", "*_CONFIG_FILE", "*_CACHE_DIR"});
    if (names_file && !value.starts_with('/') && path_exists(value)) value = absolute_path(value);
  }
  return environment;
}

// Other threads may hold locks, so the child does nothing that allocates.
Result<pid_t> spawn_tool(Strings arguments, const Environment& given, std::array<int, 3> streams,
                         bool keeps_folder = false) {
  const auto environment = with_absolute_paths(given);
  const auto program = find_program(arguments.at(0), environment);
  if (program.empty()) return fail({Error::Kind::unavailable, "command not found", arguments[0]});
  Strings settings;
  for (const auto& [name, value] : environment.variables)
    settings.push_back(fmt::format("{}={}", name, value));
  const auto words = exec_list(arguments);
  const auto variables = exec_list(settings);
  const pid_t child = fork();
  if (child < 0) return last_error(program);
  if (child > 0) return child;
  for (std::size_t stream = 0; stream < streams.size(); ++stream)
    dup2(streams.at(stream), static_cast<int>(stream));
  if (keeps_folder || chdir("/") == 0) execve(program.c_str(), words.data(), variables.data());
  _exit(126);
}

int wait_for_tool(pid_t child) {
  int status = 0;
  if (waitpid(child, &status, 0) != child) return -1;
  return shell_status(status);
}

// Reads the tool's two streams until both are closed, or until it has to be ended.
Result<void> capture(std::array<Descriptor, 2> streams, const CaptureOptions& options,
                     Captured& captured) {
  constexpr std::chrono::milliseconds kWatchPeriod(1000);
  std::vector<char> buffer(1U << 16U);
  auto watched = std::chrono::steady_clock::now();
  while (streams[0] || streams[1]) {
    if (options.watch && std::chrono::steady_clock::now() - watched >= kWatchPeriod) {
      if (auto allowed = options.watch(); !allowed) return allowed;
      watched = std::chrono::steady_clock::now();
    }
    std::array<pollfd, 2> waits = {pollfd{streams[0].get(), POLLIN, 0},
                                   pollfd{streams[1].get(), POLLIN, 0}};
    if (poll(waits.data(), waits.size(), kWatchPeriod.count()) <= 0) continue;
    const std::size_t stream = waits[0].revents != 0 ? 0 : 1;
    const auto count = read(streams.at(stream).get(), buffer.data(), buffer.size());
    const std::string_view bytes(buffer.data(),
                                 static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    if (bytes.empty()) {
      streams.at(stream) = {};
    } else if (stream == 1 || !options.take) {
      (stream == 0 ? captured.output : captured.errors) += bytes;
    } else if (!options.take(bytes)) {
      return fail(Error::Kind::absent, "the rest is not wanted");
    }
    if (captured.output.size() + captured.errors.size() > kLongestCapture)
      return fail(
          Error::Kind::unavailable,
          fmt::format("it printed more than {} MiB, and was stopped", kLongestCapture >> 20U));
  }
  return {};
}

// Copies what the child writes into `file` to standard error until it ends, and keeps the end of
// it. Through a pipe, an installer would die with cudamedic, or a daemon that it starts would hold
// us.
Captured relay_output(pid_t child, int file) {
  constexpr std::size_t kKept = 1U << 20U;
  Captured end;
  std::vector<char> buffer(1U << 16U);
  off_t position = 0;
  std::size_t relayed = 0;
  const auto relay_up_to = [&](std::size_t stop) {
    if (stop <= relayed) return;
    const auto fresh = std::string_view(end.output).substr(relayed, stop - relayed);
    Strings clean;
    for (const auto line : split(fresh, "\n")) clean.push_back(without_credentials(line));
    write_all(STDERR_FILENO, join(clean, "\n"));
    relayed = stop;
  };
  for (bool is_running = true; is_running;) {
    int status = 0;
    const pid_t ended = waitpid(child, &status, WNOHANG);
    is_running = ended == 0;
    end.status = ended == child ? shell_status(status) : -1;
    for (ssize_t count = 0; (count = pread(file, buffer.data(), buffer.size(), position)) > 0;) {
      end.output.append(buffer.data(), static_cast<std::size_t>(count));
      position += count;
      // Whole lines, since a credential is known by what stands around it.
      relay_up_to(end.output.size() - relayed > kKept ? end.output.size()
                                                      : end.output.find_last_of("\r\n") + 1);
      const auto dropped = relayed > 2 * kKept ? relayed - kKept : 0;
      end.output.erase(0, dropped);
      relayed -= dropped;
    }
    if (is_running) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  relay_up_to(end.output.size());
  return end;
}

}  // namespace

int become_command(const Strings& arguments, const Environment& environment) {
  for (const auto& [name, value] : current_environment().variables) {
    if (!environment.has(name)) unsetenv(name.c_str());
  }
  for (const auto& [name, value] : environment.variables) setenv(name.c_str(), value.c_str(), 1);
  Strings texts = arguments;
  const auto pointers = exec_list(texts);
  execvp(texts.at(0).c_str(), pointers.data());
  const auto error = last_error("").value();
  const bool is_absent = error.kind == Error::Kind::absent;
  write_all(STDERR_FILENO, fmt::format("cudamedic: {}: {}\n", printable(texts[0]),
                                       is_absent ? "command not found" : error.message));
  return is_absent ? 127 : 126;
}

void die_by(int signal) {
  write_last_words();
  // The command has left its own core.
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

std::string find_program(const std::string& name, const Environment& environment) {
  for (const auto& folder : contains(name, "/") ? Strings{""} : environment.entries("PATH")) {
    const auto path = join_path(folder, name);
    if (!names_working_folder(folder) && file_size(path) > 0 && access(path.c_str(), X_OK) == 0)
      return join_path(current_folder(), path);
  }
  return "";
}

Result<Captured> run_captured(const Strings& arguments, const Environment& environment,
                              const CaptureOptions& options) {
  std::array<Descriptor, 2> ours;
  std::array<Descriptor, 2> theirs;
  for (std::size_t stream = 0; stream < 2; ++stream) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return last_error(arguments[0]);
    ours.at(stream) = Descriptor(ends[0]);
    theirs.at(stream) = Descriptor(ends[1]);
  }
  const Descriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  const auto child =
      spawn_tool(arguments, environment, {nothing.get(), theirs[0].get(), theirs[1].get()},
                 options.keeps_folder);
  if (!child) return fail(child.error());
  theirs = {};

  Captured captured;
  auto read = capture(std::move(ours), options, captured);
  if (!read) kill(*child, SIGTERM);
  captured.status = wait_for_tool(*child);
  if (read || is_absent(read)) return captured;
  read.error().path = file_name(arguments[0]);
  return fail(read.error());
}

tl::unexpected<Error> tool_failure(const std::string& name, std::string_view output) {
  return fail({.kind = Error::Kind::unavailable,
               .message = name + " failed",
               .output = std::string(trim(output))});
}

Result<void> run_shown(const Strings& arguments, const Environment& environment) {
  // At a terminal the tool draws its own progress. Elsewhere a script may want its words in JSON.
  const std::unique_ptr<FILE, int (*)(FILE*)> file(
      errors_go_to_terminal() ? nullptr : std::tmpfile(), std::fclose);
  const int output = file ? fileno(file.get()) : STDERR_FILENO;
  if (file) fcntl(output, F_SETFL, O_APPEND);
  const auto child = spawn_tool(arguments, environment, {STDIN_FILENO, output, output});
  if (!child) return fail(child.error());
  const auto end = file ? relay_output(*child, output) : Captured{wait_for_tool(*child)};
  if (end.status == 0) return {};
  return fail({.kind = Error::Kind::unavailable,
               .message = "this failed: " +
                          (arguments[0] == "/bin/sh" ? arguments.back() : shell_words(arguments)),
               .output = std::string(trim(end.output)),
               .is_output_shown = true});
}

Result<void> run_shell_line(const std::string& line) {
  return run_shown({"/bin/sh", "-c", line}, current_environment());
}

void print_when_interrupted(const char* output) {
  interrupted_output = output;
  say_when_interrupted(interrupted_message);
}

void say_when_interrupted(const char* message) {
  interrupted_message = message;
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    const auto before = std::signal(number, [](int caught) {
      write_last_words();
      std::signal(caught, SIG_DFL);
      std::raise(caught);
    });
    if (before == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

}  // namespace cudamedic
