#include "os/watched_command.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <climits>

#include "os/process.hpp"
#include "os/terminal_session.hpp"

namespace cudamedic::os {
namespace {

// A process that the command leaves behind must not hold this one up.
constexpr int kMostReadsAfterEnd = 256;

// Carries one of the command's outputs to ours.
struct Channel {
  int target = -1;
  Descriptor ours, theirs;
};

// Programs show colour and progress only on a terminal, so a terminal gets one in front of it.
Result<Channel> open_channel(int target, bool is_session) {
  if (auto terminal = open_terminal_like(target)) {
    termios modes{};
    tcgetattr(target, &modes);
    // Unless it is made raw, the real terminal turns line ends into CRLF itself.
    if (!is_session) modes.c_oflag &= ~static_cast<tcflag_t>(OPOST);
    tcsetattr(terminal->theirs.get(), TCSANOW, &modes);
    return Channel{target, std::move(terminal->ours), std::move(terminal->theirs)};
  }
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return last_error("a pipe");
  return Channel{target, Descriptor(ends[0]), Descriptor(ends[1])};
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
    const auto count = read(channel.ours.get(), buffer.data(), buffer.size());
    if (count <= 0 || !write_all(channel.target, {buffer.data(), static_cast<std::size_t>(count)}))
      _exit(0);
  }
}

class Relay {
 public:
  Relay(pid_t child, std::vector<Channel>& channels, Descriptor signals, bool is_session)
      : child_(child), channels_(&channels), signals_(std::move(signals)), is_session_(is_session) {
    if (is_session_) raw_.enter();
  }

  // Passes on the next piece of output, and leaves a copy in `buffer`. Zero when all is over.
  std::size_t next(std::span<char> buffer) {
    auto& channels = *channels_;
    while (reads_after_end_ < kMostReadsAfterEnd) {
      const bool takes_keys = raw_.is_entered() && !status_;
      std::array waiting = {
          awaiting(channels.front().ours.get(), POLLIN),
          awaiting(channels.size() > 1 ? channels.back().ours.get() : -1, POLLIN),
          awaiting(signals_.get(), POLLIN),
          awaiting(takes_keys && keys_.empty() ? STDIN_FILENO : -1, POLLIN),
          awaiting(takes_keys && !keys_.empty() ? channels.front().ours.get() : -1, POLLOUT)};
      if (poll(waiting.data(), waiting.size(), status_ ? 0 : -1) == 0) break;
      if (status_) ++reads_after_end_;
      if (waiting[2].revents != 0) take_signal();
      if (waiting[3].revents != 0 || waiting[4].revents != 0) pass_keys();
      for (std::size_t turn = 0; turn < channels.size(); ++turn) {
        last_ = (last_ + 1) % channels.size();
        const auto count = waiting.at(last_).revents == 0 ? 0 : pass_on(channels[last_], buffer);
        if (count > 0) return count;
      }
    }
    raw_.leave();
    return 0;
  }

  [[nodiscard]] Result<ProcessResult> end() const {
    const int status = status_.value_or(0);
    if (status == 0 && lost_) return fail(*lost_);
    return ProcessResult{shell_status(status), WIFSIGNALED(status) ? WTERMSIG(status) : 0};
  }

 private:
  void pass_keys() {
    std::array<char, 256> typed{};
    if (!keys_.empty()) {
      keys_.erase(0, static_cast<std::size_t>(std::max<ssize_t>(
                         write(channels_->front().ours.get(), keys_.data(), keys_.size()), 1)));
    } else if (const auto count = read(STDIN_FILENO, typed.data(), typed.size()); count > 0) {
      keys_.assign(typed.data(), static_cast<std::size_t>(count));
    } else {
      raw_.leave();
    }
  }

  // In pieces that never block, so that signals get through while the reader stalls.
  bool deliver(int target, std::string_view bytes) {
    while (!bytes.empty()) {
      std::array waiting = {awaiting(target, POLLOUT), awaiting(signals_.get(), POLLIN)};
      const bool was_killed = status_ && WIFSIGNALED(*status_);
      if (poll(waiting.data(), waiting.size(), was_killed ? 100 : -1) == 0) return false;
      if (waiting[1].revents != 0) take_signal();
      if (waiting[0].revents == 0) continue;
      if (!write_all(target, bytes.substr(0, PIPE_BUF))) {
        if (errno != EPIPE)
          lost_ = Error{Error::Kind::unavailable, last_error("").value().message,
                        "the command's output"};
        return false;
      }
      bytes.remove_prefix(std::min<std::size_t>(bytes.size(), PIPE_BUF));
    }
    return true;
  }

  std::size_t pass_on(Channel& channel, std::span<char> buffer) {
    const auto count = static_cast<std::size_t>(
        std::max<ssize_t>(read(channel.ours.get(), buffer.data(), buffer.size()), 0));
    // Closing a session's terminal would hang up on it, so that one waits for its leader.
    if (count == 0 && is_session_ && !status_) return 0;
    // When our reader has gone, closing tells the command so.
    if (count == 0 || !deliver(channel.target, {buffer.data(), count})) channel.ours = Descriptor();
    return count;
  }

  void take_signal() {
    signalfd_siginfo signal{};
    if (read(signals_.get(), &signal, sizeof signal) != sizeof signal) return;
    const auto number = static_cast<int>(signal.ssi_signo);
    for (const auto& channel : *channels_) copy_window_size(channel.target, channel.ours.get());
    // What the terminal sends has reached the command too, if that is in our process group.
    const bool has_it = std::cmp_equal(signal.ssi_pid, child_) ||
                        (!is_session_ && signal.ssi_code == SI_KERNEL &&
                         (number == SIGINT || number == SIGQUIT || number == SIGTSTP));
    if (number == SIGCONT && is_session_) raw_.enter();
    if (!status_ && number != SIGCHLD && number != SIGPIPE && !has_it) kill(child_, number);
    if (number == SIGTSTP && (has_it || !is_session_)) {
      raw_.leave();
      std::raise(SIGSTOP);
    }
    if (int status = 0; !status_ && waitpid(child_, &status, WNOHANG) == child_) status_ = status;
  }

  pid_t child_;
  std::vector<Channel>* channels_;
  Descriptor signals_;
  bool is_session_;
  RawTerminal raw_;
  std::string keys_;
  std::optional<int> status_;
  std::optional<Error> lost_;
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
  for (const int target :
       has_one_output ? std::vector{STDOUT_FILENO} : std::vector{STDOUT_FILENO, STDERR_FILENO}) {
    auto channel = TRY(open_channel(target, is_session));
    channels.push_back(std::move(channel));
  }
  sigset_t taken{};
  sigset_t before{};
  sigemptyset(&taken);
  for (const int number : {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGALRM,
                           SIGXCPU, SIGWINCH, SIGPIPE, SIGTSTP, SIGCONT})
    sigaddset(&taken, number);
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
  watch([&](std::span<char> buffer) { return relay.next(buffer); });
  std::vector<char> unwatched(64U << 10U);
  while (relay.next(unwatched) > 0) {
  }
  for (const auto& channel : channels) leave_relay_behind(channel, before);
  // A SIGPIPE of our own may be waiting.
  std::signal(SIGPIPE, SIG_IGN);
  sigprocmask(SIG_SETMASK, &before, nullptr);
  return relay.end();
}

}  // namespace cudamedic::os
