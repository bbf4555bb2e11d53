#include "os/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "os/files.hpp"
#include "util/escape.hpp"

namespace cudamedic::os {
namespace {

using std::chrono::milliseconds;

constexpr int kCannotStart = 126;

struct SessionMember {
  pid_t id = 0;
  std::int64_t memory = 0;
};

// ninja gives each compiler a process group of its own, so only the session holds them all.
std::vector<SessionMember> session_members(pid_t leader) {
  std::vector<SessionMember> members;
  for (const auto& name : names_in("/proc")) {
    const auto id = to_integer(name);
    const auto fields = id && id != leader ? process_status(*id) : Strings();
    if (fields.size() < 22 || to_integer(fields[3]) != leader || fields[0] == "Z") continue;
    members.push_back(
        {static_cast<pid_t>(*id), to_integer(fields[21]).value_or(0) * sysconf(_SC_PAGESIZE)});
  }
  return members;
}

// Runs `body` in a new session, until it ends or SIGTERM arrives, and then kills the session.
int supervise_session(const std::function<int()>& body, pid_t parent) {
  const auto signals = signal_set({SIGTERM, SIGCHLD});
  sigset_t before;
  sigprocmask(SIG_BLOCK, &signals, &before);
  setsid();
  std::signal(SIGTERM, SIG_DFL);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  const pid_t job = getppid() == parent ? fork() : -1;
  if (job == 0) {
    sigprocmask(SIG_SETMASK, &before, nullptr);
    _exit(body());
  }
  int status = kCannotStart << 8;
  for (int caught = 0; job > 0 && sigwait(&signals, &caught) == 0 && caught == SIGCHLD;) {
    if (waitpid(job, &status, WNOHANG) == job) break;
  }
  // Repeat, since a process may fork while the session is being listed.
  for (int round = 0; round < 200; ++round) {
    const auto members = session_members(getpid());
    if (members.empty()) break;
    for (const auto& member : members) kill(member.id, SIGKILL);
    usleep(2000);
  }
  return shell_status(status);
}

void redirect_streams(std::array<int, 3> streams) {
  // If we were started with a standard stream closed, a source may itself be 0, 1 or 2.
  for (int& source : streams) {
    if (source == kNullStream) source = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (source >= 0 && source <= STDERR_FILENO) source = fcntl(source, F_DUPFD_CLOEXEC, 3);
  }
  for (int target = 0; const int source : streams) {
    if (source != kInheritedStream && dup2(source, target) < 0) close(target);
    ++target;
  }
}

}  // namespace

Result<ChildProcess> ChildProcess::start(const std::function<int()>& body, ProcessOptions options) {
  ChildProcess process(std::move(options));
  const auto& folder = process.options_.folder;
  const auto isolation = process.options_.isolation;
  auto streams = process.options_.streams;
  std::array<Descriptor, 2> write_ends;
  for (const std::size_t index : {0U, 1U}) {
    const int marker = index == 0 ? kOutputPipe : kErrorPipe;
    if (std::ranges::count(streams, marker) == 0) continue;
    auto ends = TRY(open_pipe());
    std::ranges::replace(streams, marker, ends.theirs.get());
    process.pipes_.at(index) = std::move(ends.ours);
    write_ends.at(index) = std::move(ends.theirs);
  }
  // If our parent left SIGCHLD ignored, the kernel would discard the exit status.
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t parent = getpid();
  process.id_ = fork();
  if (process.id_ < 0) return last_error("a new process");
  if (process.id_ > 0) return process;

  process.pipes_ = {};
  redirect_streams(streams);
  if (!folder.empty() && chdir(folder.c_str()) != 0) _exit(kCannotStart);
  if (isolation == Isolation::group) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
  }
  _exit(isolation == Isolation::session ? supervise_session(body, parent) : body());
}

// False when nothing was ready.
bool ChildProcess::read_output(milliseconds timeout) {
  std::array waits = {pollfd{pipes_[0].get(), POLLIN, 0}, pollfd{pipes_[1].get(), POLLIN, 0}};
  if (poll(waits.data(), waits.size(), static_cast<int>(timeout.count())) <= 0) return false;
  std::array<char, 16384> buffer{};
  for (const std::size_t index : {0U, 1U}) {
    if (waits.at(index).revents == 0) continue;
    const auto bytes = read_some(pipes_.at(index).get(), buffer);
    if (bytes.empty()) {
      pipes_.at(index) = {};
    } else if (index == 0 && options_.on_output) {
      options_.on_output(bytes);
    } else {
      (index == 0 ? result_.output : result_.errors) += bytes;
    }
  }
  return true;
}

void ChildProcess::enforce_limits() {
  if (result_.output.size() + result_.errors.size() > options_.output_limit) {
    outcome_ = fail(Error::Kind::unavailable, "it printed more than {} MiB, and was stopped",
                    options_.output_limit >> 20U);
  } else if (!is_over_ && options_.on_tick && Clock::now() - last_tick_ >= options_.tick) {
    outcome_ = options_.on_tick(*this);
    last_tick_ = Clock::now();
  }
  result_.ran_out_of_time =
      !is_over_ && options_.time_limit && Clock::now() - started_ > *options_.time_limit;
  if (!outcome_) pipes_ = {};
  if (!outcome_ || result_.ran_out_of_time) stop();
}

bool ChildProcess::advance(milliseconds timeout) {
  if (is_over_) return true;
  int status = 0;
  is_over_ = waitpid(id_, &status, WNOHANG) != 0;
  result_.status = shell_status(status);
  result_.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  result_.seconds = std::chrono::duration<double>(Clock::now() - started_).count();
  if (is_over_) timeout = {};
  if (!pipes_[0] && !pipes_[1]) {
    // There is nothing to wake us, so poll often at first, and then less often.
    std::this_thread::sleep_for(
        std::min<Clock::duration>({timeout, milliseconds(5), (Clock::now() - started_) / 32}));
  }
  // The reads are bounded, and do not wait for the end of input: the process may print without
  // end, or leave a daemon behind that holds the pipes, such as a compiler cache's server.
  for (int turn = 0; turn < 64 && (pipes_[0] || pipes_[1]); ++turn) {
    if (!read_output(std::exchange(timeout, {}))) break;
  }
  if (!stopped_) {
    enforce_limits();
  } else if (options_.isolation == Isolation::group) {
    is_over_ = is_over_ || Clock::now() - *stopped_ > milliseconds(100);
  } else if (options_.isolation == Isolation::session) {
    // A leader that had only just started may have missed the signal.
    stop();
  }
  return is_over_;
}

Result<ProcessResult> ChildProcess::finish() {
  while (!advance(milliseconds(20))) {
  }
  return outcome_.map([&] { return std::move(result_); });
}

void ChildProcess::stop() {
  if (is_over_) return;
  if (!stopped_) stopped_ = Clock::now();
  const bool is_group = options_.isolation == Isolation::group;
  // The group does not exist until the child has run its first steps.
  if (!is_group || kill(-id_, SIGKILL) != 0) kill(id_, is_group ? SIGKILL : SIGTERM);
}

std::int64_t ChildProcess::session_memory() const {
  std::int64_t memory = 0;
  for (const auto& member : session_members(id_)) memory += member.memory;
  return memory;
}

Result<ProcessResult> run_process(const Strings& arguments, const Environment& environment,
                                  const ProcessOptions& options) {
  const auto body = [&] { return become_command(arguments, environment); };
  return TRY(ChildProcess::start(body, options)).finish();
}

int become_command(const Strings& arguments, const Environment& environment) {
  for (const auto& [name, value] : current_environment().variables) {
    if (!environment.has(name)) unsetenv(name.c_str());
  }
  for (const auto& [name, value] : environment.variables) setenv(name.c_str(), value.c_str(), 1);
  Strings texts = arguments;
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  execvp(texts.at(0).c_str(), pointers.data());
  const auto error = last_error("").value();
  const bool is_absent = error.kind == Error::Kind::absent;
  write_all(STDERR_FILENO, fmt::format("cudamedic: {}: {}\n", printable(texts[0]),
                                       is_absent ? "command not found" : error.message));
  return is_absent ? 127 : kCannotStart;
}

int shell_status(int wait_status) {
  return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
}

Strings process_status(std::int64_t id) {
  std::string line;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", id)), line);
  return to_strings(words(std::string_view(line).substr(line.rfind(')') + 1)));
}

sigset_t signal_set(std::initializer_list<int> numbers) {
  sigset_t signals{};
  sigemptyset(&signals);
  for (const int number : numbers) sigaddset(&signals, number);
  return signals;
}

}  // namespace cudamedic::os
