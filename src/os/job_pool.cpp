#include "os/job_pool.hpp"

#include <poll.h>
#include <sys/resource.h>

#include <array>
#include <csignal>

namespace cudamedic {
namespace {

constexpr std::size_t kKeptOutput = 8U << 20U;
volatile std::sig_atomic_t interruption = 0;

}  // namespace

void JobPool::start_more() {
  while (!waiting_.empty() && running_.size() < width_) {
    auto job = std::move(waiting_.front());
    waiting_.pop_front();
    if (auto session = Session::start(job.arguments, environment_, ".")) {
      running_.push_back({std::move(job), std::move(*session), Clock::now()});
    } else {
      job.then({.status = 126, .output = session.error().message});
    }
  }
}

bool JobPool::attend(Running& running) {
  auto& [job, session, started, end] = running;
  const auto status = session.status();
  std::array<char, 16384> buffer{};
  // A job that prints without end must not keep the others, or its own limit, waiting.
  for (int turn = 0; turn < 64; ++turn) {
    pollfd input{session.output(), POLLIN, 0};
    const auto count =
        poll(&input, 1, 0) > 0 ? read(session.output(), buffer.data(), buffer.size()) : 0;
    if (count <= 0) break;
    end.output.append(buffer.data(), static_cast<std::size_t>(count));
  }
  if (end.output.size() > 2 * kKeptOutput) end.output.erase(0, end.output.size() - kKeptOutput);
  end.seconds = std::chrono::duration<double>(Clock::now() - started).count();
  end.status = status.value_or(0);
  if (!status && (interruption != 0 || Clock::now() - started > job.limit)) {
    end.ran_out_of_time = true;
    session.stop();
  }
  return status.has_value();
}

int JobPool::finish() {
  // A crash is an answer here, and the core of a process that has started CUDA is huge.
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  std::map<int, void (*)(int)> before;
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    before[number] = std::signal(number, [](int caught) { interruption = caught; });
    if (before[number] == SIG_IGN) std::signal(number, SIG_IGN);
  }
  while (!running_.empty() || (!waiting_.empty() && interruption == 0)) {
    if (interruption == 0) start_more();
    usleep(2000);
    for (auto running = running_.begin(); running != running_.end();) {
      const bool is_over = attend(*running);
      if (is_over && interruption == 0) running->job.then(running->end);
      running = is_over ? running_.erase(running) : std::next(running);
    }
  }
  for (const auto& [number, handler] : before) std::signal(number, handler);
  return interruption;
}

}  // namespace cudamedic
