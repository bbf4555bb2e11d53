#include "os/interruption.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <initializer_list>
#include <tuple>

namespace cudamedic::os {
namespace {

const char* interrupted_message = "";
const char* interrupted_output = "";

}  // namespace

void die_by(int signal) {
  std::ignore = write(STDERR_FILENO, interrupted_message, std::strlen(interrupted_message));
  std::ignore = write(STDOUT_FILENO, interrupted_output, std::strlen(interrupted_output));
  // When this repeats a child's crash, our core dump would overwrite the child's.
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void print_when_interrupted(const char* output) {
  interrupted_output = output;
  say_when_interrupted(interrupted_message);
}

void say_when_interrupted(const char* message) {
  interrupted_message = message;
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(number, die_by) == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

}  // namespace cudamedic::os
