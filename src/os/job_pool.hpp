#pragma once

#include <deque>
#include <list>

#include "os/process.hpp"

namespace cudamedic::os {

// Runs commands, several at once, each in its own session and under a time limit.
class JobPool {
 public:
  struct Job {
    Strings arguments;
    std::chrono::seconds limit;
    // Its `output` is the last part of what went to kOutputPipe. It may add more jobs.
    std::function<void(const ProcessResult&)> then;
    int error_stream = kOutputPipe;
  };

  JobPool(Environment environment, std::size_t width)
      : environment_(std::move(environment)), width_(width) {}

  // Changes apply to the jobs that have not started yet.
  Environment& environment() { return environment_; }
  void add(Job job) { waiting_.push_back(std::move(job)); }
  // Runs jobs until none is left. Returns zero, or the signal that interrupted them.
  int finish();

 private:
  struct Running {
    Job job;
    ChildProcess process;
    std::unique_ptr<std::string> output;  // The process's callback points to it.
  };

  void start_more();

  Environment environment_;
  std::size_t width_;
  std::deque<Job> waiting_;
  std::list<Running> running_;
};

}  // namespace cudamedic::os
