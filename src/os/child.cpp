#include "os/child.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <optional>
#include <thread>

#include "os/process_parts.hpp"

namespace cudamedic {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::size_t kLongestOutput = 4U << 20U;

// Everything up to the end of input, or nothing when `deadline` comes first.
std::optional<std::string> read_until(int descriptor, Clock::time_point deadline) {
  std::string output;
  std::array<char, 4096> buffer{};
  while (Clock::now() < deadline && output.size() < kLongestOutput) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    pollfd input{.fd = descriptor, .events = POLLIN, .revents = 0};
    if (poll(&input, 1, std::max(0, static_cast<int>(left.count()))) <= 0) continue;
    const auto count = read(descriptor, buffer.data(), buffer.size());
    if (count <= 0) return output;
    output.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return std::nullopt;
}

// A process stuck inside a driver cannot even be killed, so never wait for one without a limit.
std::optional<int> wait_until(pid_t child, Clock::time_point deadline) {
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (Clock::now() > deadline) return std::nullopt;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return status;
}

// Runs `body` in a child, with a descriptor to write its answer to.
Result<std::string> in_child(const std::function<void(int)>& body,
                             std::chrono::milliseconds limit) {
  const auto no_answer = [](std::string why) {
    return fail({.kind = Error::Kind::unavailable, .message = std::move(why)});
  };
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return no_answer("could not start a process");
  const pid_t child = fork();
  if (child == 0) {
    setpgid(0, 0);
    // A stuck child must not hold the caller's pipeline open.
    const int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
      if (nowhere < 0 || dup2(nowhere, stream) < 0) close(stream);
    }
    body(ends[1]);
    _exit(0);
  }
  close(ends[1]);
  const auto deadline = Clock::now() + limit;
  auto output = child < 0 ? std::nullopt : read_until(ends[0], deadline);
  close(ends[0]);
  if (child < 0) return no_answer("could not start a process");

  const auto status = output ? wait_until(child, deadline) : std::nullopt;
  if (!output || !status) {
    kill(-child, SIGKILL);
    wait_until(child, Clock::now() + std::chrono::milliseconds(100));
    return no_answer(fmt::format("no answer in {:g} s", static_cast<double>(limit.count()) / 1000));
  }
  if (WIFSIGNALED(*status)) return no_answer("it crashed");
  return std::move(*output);
}

}  // namespace

Result<std::string> call_in_child(const std::function<std::string()>& work,
                                  std::chrono::milliseconds limit) {
  return in_child(
      [&](int output) {
        const auto answer = work();
        if (write(output, answer.data(), answer.size()) < 0) std::abort();
      },
      limit);
}

Result<std::string> program_output(const Strings& arguments, std::chrono::milliseconds limit) {
  return in_child(
      [&](int output) {
        Strings texts = arguments;
        const auto pointers = exec_list(texts);
        setenv("LC_ALL", "C", 1);
        dup2(output, STDOUT_FILENO);
        execv(texts.at(0).c_str(), pointers.data());
      },
      limit);
}

}  // namespace cudamedic
