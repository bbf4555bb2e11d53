#pragma once

// A pseudo-terminal between a command and the real terminal.

#include <termios.h>

#include <csignal>
#include <functional>
#include <optional>

#include "os/descriptor.hpp"

namespace cudamedic::os {

struct PseudoTerminal {
  Descriptor ours, theirs;
};

// One with the size and the modes of the terminal `model`; none when that is no terminal.
std::optional<PseudoTerminal> open_terminal_like(int model);
void copy_window_size(int from, int to);

// Whether this process may read the terminal on its input without being stopped.
bool is_in_foreground();

// Keeps the real terminal from acting on keys and line ends, so that the inner one alone does.
class RawTerminal {
 public:
  RawTerminal() = default;
  RawTerminal(const RawTerminal&) = delete;
  RawTerminal(RawTerminal&&) = delete;
  RawTerminal& operator=(const RawTerminal&) = delete;
  RawTerminal& operator=(RawTerminal&&) = delete;
  ~RawTerminal() { leave(); }

  // Does nothing in the background.
  void enter();
  void leave();
  [[nodiscard]] bool is_entered() const { return saved_.has_value(); }

 private:
  std::optional<termios> saved_;
};

// Leads a new session on `terminal`, with `start` as its foreground job, and returns its exit
// status. The blocked `signals` go on to the job; when the job stops, the parent gets SIGTSTP.
// Without a leader above it a job cannot be stopped, so Ctrl-Z would do nothing.
int lead_session(int terminal, const sigset_t& signals, const std::function<int()>& start);

}  // namespace cudamedic::os
