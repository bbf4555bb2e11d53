#include "os/job_pool.hpp"

#include <sys/resource.h>

namespace cudamedic::os {
namespace {

constexpr std::size_t kKeptOutput = 8U << 20U;
volatile std::sig_atomic_t interruption = 0;

}  // namespace

void JobPool::start_more() {
  while (!waiting_.empty() && running_.size() < width_) {
    auto job = std::move(waiting_.front());
    waiting_.pop_front();
    auto output = std::make_unique<std::string>();
    const auto keep_tail = [&text = *output](std::string_view bytes) {
      text += bytes;
      if (text.size() > 2 * kKeptOutput) text.erase(0, text.size() - kKeptOutput);
    };
    auto process = ChildProcess::start([&] { return become_command(job.arguments, environment_); },
                                       {.folder = "",
                                        .streams = {kNullStream, kOutputPipe, job.error_stream},
                                        .isolation = Isolation::session,
                                        .time_limit = job.limit,
                                        .output_limit = kKeptOutput,
                                        .on_output = keep_tail});
    if (process) {
      running_.push_back({std::move(job), std::move(*process), std::move(output)});
    } else {
      job.then({.status = 126, .output = process.error().message});
    }
  }
}

int JobPool::finish() {
  // Jobs are expected to crash at times, and the core dump of a CUDA process is huge.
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
    running_.remove_if([](Running& running) {
      if (interruption != 0) running.process.stop();
      if (!running.process.advance({})) return false;
      auto ended = running.process.finish();
      auto end =
          ended ? std::move(*ended) : ProcessResult{.status = 126, .errors = ended.error().message};
      end.output = std::move(*running.output);
      if (interruption == 0) running.job.then(end);
      return true;
    });
  }
  for (const auto& [number, handler] : before) std::signal(number, handler);
  return interruption;
}

}  // namespace cudamedic::os
