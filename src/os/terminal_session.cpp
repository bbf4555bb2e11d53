#include "os/terminal_session.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <cstdlib>

#include "os/interruption.hpp"

namespace cudamedic::os {

std::optional<PseudoTerminal> open_terminal_like(int model) {
  termios modes{};
  std::array<char, 64> name{};
  if (tcgetattr(model, &modes) != 0) return std::nullopt;
  PseudoTerminal terminal{.ours = Descriptor(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC))};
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

void copy_window_size(int from, int to) {
  winsize size{};
  if (ioctl(from, TIOCGWINSZ, &size) == 0) ioctl(to, TIOCSWINSZ, &size);
}

bool is_in_foreground() { return tcgetpgrp(STDIN_FILENO) == getpgrp(); }

void RawTerminal::enter() {
  termios modes{};
  if (saved_ || !is_in_foreground() || tcgetattr(STDIN_FILENO, &modes) != 0) return;
  saved_ = modes;
  cfmakeraw(&modes);
  tcsetattr(STDIN_FILENO, TCSADRAIN, &modes);
}

void RawTerminal::leave() {
  if (saved_) tcsetattr(STDIN_FILENO, TCSADRAIN, &*saved_);
  saved_.reset();
}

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
  // A leader's end hangs up on the foreground, where the job may have left something running.
  tcsetpgrp(terminal, getpid());
  sigprocmask(SIG_UNBLOCK, &signals, nullptr);
  if (WIFSIGNALED(status)) die_by(WTERMSIG(status));
  return WEXITSTATUS(status);
}

}  // namespace cudamedic::os
