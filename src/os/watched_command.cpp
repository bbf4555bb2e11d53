#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>

#include <climits>
#include <cstdlib>
#include <future>

#include "os/command.hpp"
#include "os/interruption.hpp"
#include "os/output_backlog.hpp"

namespace cudamedic::os {
namespace {

void copy_window_size(int from, int to) {
  winsize size{};
  if (ioctl(from, TIOCGWINSZ, &size) == 0) ioctl(to, TIOCSWINSZ, &size);
}

// A pseudo-terminal with the size and modes of `model`; none when that is not a terminal.
std::optional<Ends> open_terminal_like(int model) {
  termios modes{};
  std::array<char, 64> name{};
  if (tcgetattr(model, &modes) != 0) return std::nullopt;
  Ends terminal{.ours = Descriptor(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC))};
  const int ours = terminal.ours.get();
  if (ours < 0 || grantpt(ours) != 0 || unlockpt(ours) != 0 ||
      ptsname_r(ours, name.data(), name.size()) != 0)
    return std::nullopt;
  terminal.theirs = Descriptor(open(name.data(), O_RDWR | O_NOCTTY | O_CLOEXEC));
  if (!terminal.theirs || tcsetattr(terminal.theirs.get(), TCSANOW, &modes) != 0)
    return std::nullopt;
  copy_window_size(model, ours);
  return terminal;
}

// Whether this process may read the terminal on its input without being stopped.
bool is_in_foreground() { return tcgetpgrp(STDIN_FILENO) == getpgrp(); }

// Puts the real terminal in raw mode, so that only the pseudo-terminal acts on keys and line ends.
class RawTerminal {
 public:
  RawTerminal() = default;
  RawTerminal(const RawTerminal&) = delete;
  RawTerminal(RawTerminal&&) = delete;
  RawTerminal& operator=(const RawTerminal&) = delete;
  RawTerminal& operator=(RawTerminal&&) = delete;
  ~RawTerminal() { leave(); }

  // Does nothing in the background.
  void enter() {
    termios modes{};
    if (saved_ || !is_in_foreground() || tcgetattr(STDIN_FILENO, &modes) != 0) return;
    saved_ = modes;
    cfmakeraw(&modes);
    tcsetattr(STDIN_FILENO, TCSADRAIN, &modes);
  }
  void leave() {
    if (saved_) tcsetattr(STDIN_FILENO, TCSADRAIN, &*saved_);
    saved_.reset();
  }
  [[nodiscard]] bool is_entered() const { return saved_.has_value(); }

 private:
  std::optional<termios> saved_;
};

// Leads a new session on `terminal`, with `start` as its foreground job, and returns its exit
// status. The blocked `signals` are forwarded to the job; when it stops, the parent gets SIGTSTP.
// Without a session leader above it a job cannot be stopped, so Ctrl-Z would do nothing.
int lead_session(int terminal, const sigset_t& signals, const std::function<int()>& start) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const pid_t parent = getppid();
  setsid();
  ioctl(terminal, TIOCSCTTY, 0);
  std::signal(SIGTTOU, SIG_IGN);
  const pid_t job = fork();
  if (job < 0) return 126;
  if (job == 0) {
    setpgid(0, 0);
    tcsetpgrp(terminal, getpid());
    std::signal(SIGTTOU, SIG_DFL);
    _exit(start());
  }
  int status = 0;
  while (true) {
    const int number = sigwaitinfo(&signals, nullptr);
    if (number > 0 && number != SIGCHLD) kill(number == SIGCONT ? -job : job, number);
    if (waitpid(job, &status, WNOHANG | WUNTRACED) != job) continue;
    if (!WIFSTOPPED(status)) break;
    kill(parent, SIGTSTP);
  }
  // The leader's exit sends SIGHUP to the foreground group, where the job may have left a process.
  tcsetpgrp(terminal, getpid());
  sigprocmask(SIG_UNBLOCK, &signals, nullptr);
  if (WIFSIGNALED(status)) die_by(WTERMSIG(status));
  return WEXITSTATUS(status);
}

// A process that the command leaves behind must not keep us waiting.
constexpr int kMostReadsAfterEnd = 256;
constexpr std::size_t kRelayedAtOnce = 64U << 10U;

// Carries one of the command's outputs to ours.
struct Channel {
  int target = -1;
  Descriptor ours, theirs;
  bool is_to_file = false;
};

// Programs show colour and progress only on a terminal, so a terminal gets a pseudo-terminal.
Result<Channel> open_channel(int target, bool is_session) {
  if (auto terminal = open_terminal_like(target)) {
    termios modes{};
    tcgetattr(target, &modes);
    // Unless it is made raw, the real terminal turns line ends into CRLF itself.
    if (!is_session) modes.c_oflag &= ~static_cast<tcflag_t>(OPOST);
    tcsetattr(terminal->theirs.get(), TCSANOW, &modes);
    return Channel{target, std::move(terminal->ours), std::move(terminal->theirs)};
  }
  auto pipe = TRY(open_pipe());
  struct stat status{};
  return Channel{target, std::move(pipe.ours), std::move(pipe.theirs),
                 fstat(target, &status) == 0 && S_ISREG(status.st_mode)};
}

bool are_one_file(int first, int second) {
  struct stat one{};
  struct stat other{};
  return fstat(first, &one) == 0 && fstat(second, &other) == 0 && one.st_dev == other.st_dev &&
         one.st_ino == other.st_ino;
}

pollfd awaiting(int descriptor, short event) {
  return {.fd = descriptor, .events = event, .revents = 0};
}

// Forks a process that keeps copying what the command's background children write.
void leave_relay_behind(const Channel& channel, const sigset_t& mask) {
  auto state = awaiting(channel.ours.get(), POLLIN);
  if (!channel.ours || (poll(&state, 1, 0) > 0 && (state.revents & POLLIN) == 0) || fork() != 0)
    return;
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  close(STDIN_FILENO);
  close(channel.target == STDOUT_FILENO ? STDERR_FILENO : STDOUT_FILENO);
  std::array<char, PIPE_BUF> buffer{};
  while (true) {
    const auto bytes = read_some(channel.ours.get(), buffer);
    if (bytes.empty() || !write_all(channel.target, bytes)) _exit(0);
  }
}

class Relay {
 public:
  Relay(pid_t child, std::vector<Channel>& channels, Descriptor signals, bool is_session)
      : child_(child), channels_(channels), signals_(std::move(signals)), is_session_(is_session) {
    if (is_session_) raw_.enter();
  }

  // Passes on the next piece of output, and leaves a copy in `buffer`. Zero at the end.
  std::size_t next(std::span<char> buffer) {
    while (reads_after_end_ < kMostReadsAfterEnd) {
      const bool takes_keys = raw_.is_entered() && !status_;
      std::array waiting = {
          awaiting(channels_.front().ours.get(), POLLIN),
          awaiting(channels_.size() > 1 ? channels_.back().ours.get() : -1, POLLIN),
          awaiting(signals_.get(), POLLIN),
          awaiting(takes_keys && keys_.empty() ? STDIN_FILENO : -1, POLLIN),
          awaiting(takes_keys && !keys_.empty() ? channels_.front().ours.get() : -1, POLLOUT)};
      if (poll(waiting.data(), waiting.size(), status_ ? 0 : -1) == 0) break;
      if (status_) ++reads_after_end_;
      if (waiting[2].revents != 0) take_signal();
      if (waiting[3].revents != 0 || waiting[4].revents != 0) pass_keys();
      for (std::size_t turn = 0; turn < channels_.size(); ++turn) {
        last_ = (last_ + 1) % channels_.size();
        const auto count = waiting.at(last_).revents == 0 ? 0 : pass_on(channels_[last_], buffer);
        if (count > 0) return count;
      }
    }
    raw_.leave();
    return 0;
  }

  [[nodiscard]] Result<ProcessResult> end() const {
    const int status = status_.value_or(0);
    if (status == 0 && output_error_) return fail(*output_error_);
    return ProcessResult{shell_status(status), WIFSIGNALED(status) ? WTERMSIG(status) : 0};
  }

 private:
  void pass_keys() {
    std::array<char, 256> typed{};
    if (!keys_.empty()) {
      keys_.erase(0, static_cast<std::size_t>(std::max<ssize_t>(
                         write(channels_.front().ours.get(), keys_.data(), keys_.size()), 1)));
    } else {
      keys_ = read_some(STDIN_FILENO, typed);
      if (keys_.empty()) raw_.leave();
    }
  }

  // Forwards signals while it waits. False if the command was killed and the reader has stalled.
  bool wait_for_room(int target) {
    while (true) {
      std::array waiting = {awaiting(target, POLLOUT), awaiting(signals_.get(), POLLIN)};
      const bool was_killed = status_ && WIFSIGNALED(*status_);
      if (poll(waiting.data(), waiting.size(), was_killed ? 100 : -1) == 0) return false;
      if (waiting[1].revents != 0) take_signal();
      if (waiting[0].revents != 0) return true;
    }
  }

  // Writes in pieces that cannot block.
  bool deliver(const Channel& channel, std::string_view bytes) {
    const std::size_t most = channel.is_to_file ? bytes.size() : PIPE_BUF;
    while (!bytes.empty()) {
      if (!wait_for_room(channel.target)) return false;
      if (!write_all(channel.target, bytes.substr(0, most))) {
        if (errno != EPIPE)
          output_error_ = Error{Error::Kind::unavailable, last_error("").value().message,
                                "the command's output"};
        return false;
      }
      bytes.remove_prefix(std::min<std::size_t>(bytes.size(), most));
    }
    return true;
  }

  // Hands a flood from pipe to pipe without copying it, and says how much. Short lines are not
  // handed on in this way, since each would take a whole page of the reader's pipe.
  std::size_t share_pages(const Channel& channel, std::size_t most) {
    int ready = 0;
    if (channel.is_to_file || ioctl(channel.ours.get(), FIONREAD, &ready) != 0 ||
        ready < 4 * PIPE_BUF || !wait_for_room(channel.target))
      return 0;
    const auto count = tee(channel.ours.get(), channel.target, most, SPLICE_F_NONBLOCK);
    return count < 0 ? 0 : static_cast<std::size_t>(count);
  }

  std::size_t pass_on(Channel& channel, std::span<char> buffer) {
    if (const auto shared = share_pages(channel, buffer.size()); shared > 0)
      return read_some(channel.ours.get(), buffer.first(shared)).size();
    const auto bytes = read_some(channel.ours.get(), buffer);
    // Closing a session's terminal sends it SIGHUP, so keep it open until its leader has exited.
    if (bytes.empty() && is_session_ && !status_) return 0;
    // If our own output was closed, close the channel, so that the command sees a broken pipe.
    if (bytes.empty() || !deliver(channel, bytes)) channel.ours = Descriptor();
    return bytes.size();
  }

  void take_signal() {
    signalfd_siginfo signal{};
    if (read(signals_.get(), &signal, sizeof signal) != sizeof signal) return;
    const auto number = static_cast<int>(signal.ssi_signo);
    for (const auto& channel : channels_) copy_window_size(channel.target, channel.ours.get());
    // A signal from the terminal has also reached the command, if that is in our process group.
    const bool is_delivered = std::cmp_equal(signal.ssi_pid, child_) ||
                              (!is_session_ && signal.ssi_code == SI_KERNEL &&
                               (number == SIGINT || number == SIGQUIT || number == SIGTSTP));
    if (number == SIGCONT && is_session_) raw_.enter();
    if (!status_ && number != SIGCHLD && number != SIGPIPE && !is_delivered) kill(child_, number);
    if (number == SIGTSTP && (is_delivered || !is_session_)) {
      raw_.leave();
      std::raise(SIGSTOP);
    }
    if (int status = 0; !status_ && waitpid(child_, &status, WNOHANG) == child_) status_ = status;
  }

  pid_t child_;
  std::vector<Channel>& channels_;
  Descriptor signals_;
  bool is_session_;
  RawTerminal raw_;
  std::string keys_;
  std::optional<int> status_;
  std::optional<Error> output_error_;
  std::size_t last_ = 0;
  int reads_after_end_ = 0;
};

}  // namespace

Result<ProcessResult> run_watched(const Strings& arguments, const Environment& environment,
                                  const std::function<void(ByteSource)>& watch) {
  if (fcntl(STDOUT_FILENO, F_GETFD) < 0 || fcntl(STDERR_FILENO, F_GETFD) < 0)
    return ProcessResult{become_command(arguments, environment)};
  // One channel for both outputs keeps their order.
  const bool has_one_output = are_one_file(STDOUT_FILENO, STDERR_FILENO);
  // Pagers, editors and shells read and set the terminal through any of the three.
  const bool is_session = has_one_output && are_one_file(STDIN_FILENO, STDOUT_FILENO) &&
                          is_in_foreground() && open_terminal_like(STDOUT_FILENO);
  std::vector<Channel> channels;
  channels.push_back(TRY(open_channel(STDOUT_FILENO, is_session)));
  if (!has_one_output) channels.push_back(TRY(open_channel(STDERR_FILENO, is_session)));
  const auto taken = signal_set({SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2,
                                 SIGALRM, SIGXCPU, SIGWINCH, SIGPIPE, SIGTSTP, SIGCONT});
  sigset_t before{};
  sigprocmask(SIG_BLOCK, &taken, &before);
  Descriptor signals(signalfd(-1, &taken, SFD_CLOEXEC));
  if (!signals) return last_error(arguments[0]);
  const auto become = [&] {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_SETMASK, &before, nullptr);
    return become_command(arguments, environment);
  };
  const int output = channels.front().theirs.get();
  const auto child = TRY(ChildProcess::start(
      [&] { return is_session ? lead_session(output, taken, become) : become(); },
      {.folder = "",
       .streams = {is_session ? output : kInheritedStream, output, channels.back().theirs.get()}}));
  for (auto& channel : channels) channel.theirs = Descriptor();
  Relay relay(child.id(), channels, std::move(signals), is_session);
  OutputBacklog backlog;
  // Not a Task, which may have to wait. Where no thread can start, the backlog is read at the end.
  auto watching = std::async(std::launch::async | std::launch::deferred, [&] {
    watch([&](std::span<char> buffer) { return backlog.read(buffer); });
  });
  std::vector<char> buffer(kRelayedAtOnce);
  while (const auto count = relay.next(buffer)) backlog.append({buffer.data(), count});
  auto end = relay.end();
  backlog.close(end && end->status != 0);
  watching.get();
  for (const auto& channel : channels) leave_relay_behind(channel, before);
  // A SIGPIPE of our own may be waiting.
  std::signal(SIGPIPE, SIG_IGN);
  sigprocmask(SIG_SETMASK, &before, nullptr);
  return end;
}

}  // namespace cudamedic::os
