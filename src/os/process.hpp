#pragma once

// The one place where other programs are started. Tools (command.hpp), time-limited queries
// (child.hpp), parallel jobs (job_pool.hpp) and the user's command (watched_command.hpp) are each
// a choice of ProcessOptions.

#include <array>
#include <chrono>
#include <csignal>
#include <functional>

#include "os/descriptor.hpp"
#include "os/environment.hpp"

namespace cudamedic::os {

class ChildProcess;

// Values for ProcessOptions::streams, besides open descriptors.
inline constexpr int kNullStream = -1;       // /dev/null
inline constexpr int kInheritedStream = -2;  // Our own.
inline constexpr int kOutputPipe = -3;       // Collected in ProcessResult::output.
inline constexpr int kErrorPipe = -4;        // Collected in ProcessResult::errors.

enum class Isolation : std::uint8_t {
  // In our process group, so Ctrl-C reaches it. It is stopped with SIGTERM, and may outlive us.
  none,
  // In its own process group, which is stopped with SIGKILL. A process that is stuck inside a
  // driver survives even that, and is then abandoned.
  group,
  // In its own session. When the command ends, is stopped, or we die, even by SIGKILL, every
  // process of that session is killed.
  session
};

struct ProcessOptions {
  // Empty keeps our working folder. That is not the default, because it may be an untrusted
  // checkout, and Python, uv and luarocks load modules and settings from theirs.
  std::string folder = "/";
  std::array<int, 3> streams = {kNullStream, kOutputPipe, kErrorPipe};
  Isolation isolation = Isolation::none;
  std::optional<std::chrono::milliseconds> time_limit;
  std::size_t output_limit = 64U << 20U;  // Collecting more than this is a failure.
  // Receives what would be collected in ProcessResult::output.
  std::function<void(std::string_view)> on_output;
  // Called every `tick` while the process runs. A failure stops the process.
  std::function<Result<void>(const ChildProcess&)> on_tick;
  std::chrono::milliseconds tick{500};
};

struct ProcessResult {
  int status = 0;  // As a shell reports it.
  int signal = 0;  // The one that killed the direct child, if any.
  bool ran_out_of_time = false;
  double seconds = 0;
  std::string output, errors;
};

class ChildProcess {
 public:
  // Forks a child that runs `body` and exits with its result.
  static Result<ChildProcess> start(const std::function<int()>& body, ProcessOptions options);

  // Reads output and enforces the limits, waiting at most `timeout`. True once the process is over.
  bool advance(std::chrono::milliseconds timeout);
  // Advances to the end. An exit status or a timeout is a result, not a failure.
  Result<ProcessResult> finish();
  void stop();

  [[nodiscard]] pid_t id() const { return id_; }
  // The resident memory of its session, in bytes.
  [[nodiscard]] std::int64_t session_memory() const;

 private:
  using Clock = std::chrono::steady_clock;
  explicit ChildProcess(ProcessOptions options) : options_(std::move(options)) {}

  bool read_output(std::chrono::milliseconds timeout);
  void enforce_limits();

  ProcessOptions options_;
  pid_t id_ = 0;
  std::array<Descriptor, 2> pipes_;
  Clock::time_point started_ = Clock::now(), last_tick_ = started_;
  std::optional<Clock::time_point> stopped_;
  bool is_over_ = false;
  ProcessResult result_;
  Result<void> outcome_;
};

// Runs a command to its end. One that cannot be started has the status 126 or 127.
Result<ProcessResult> run_process(const Strings& arguments, const Environment& environment,
                                  const ProcessOptions& options);

// Replaces this process with the command. Returns only on failure: 126 or 127, as a shell does.
int become_command(const Strings& arguments, const Environment& environment);

// Converts a status from waitpid to the one that a shell reports.
int shell_status(int wait_status);
// The fields of /proc/ID/stat after the program's name; none when there is no such process.
Strings process_status(std::int64_t id);
sigset_t signal_set(std::initializer_list<int> numbers);

}  // namespace cudamedic::os
