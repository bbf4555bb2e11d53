#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <list>

#include "os/session.hpp"

namespace cudamedic {

struct JobEnd {
  int status = 0;  // As a shell gives it.
  bool ran_out_of_time = false;
  double seconds = 0;
  std::string output;  // The end of both streams.
};

// Runs commands, several at once, each under a time limit.
class JobPool {
 public:
  struct Job {
    Strings arguments;
    std::chrono::seconds limit;
    std::function<void(const JobEnd&)> then;  // May add more.
  };

  JobPool(Environment environment, std::size_t width)
      : environment_(std::move(environment)), width_(width) {}

  // Of the jobs that have yet to start.
  Environment& environment() { return environment_; }
  void add(Job job) { waiting_.push_back(std::move(job)); }
  // Until none is left. Gives zero, or the signal, such as Ctrl-C's, that cut it short.
  int finish();

 private:
  using Clock = std::chrono::steady_clock;
  struct Running {
    Job job;
    Session session;
    Clock::time_point started;
    JobEnd end;
  };

  void start_more();
  // Whether it is over.
  static bool attend(Running& running);

  Environment environment_;
  std::size_t width_;
  std::deque<Job> waiting_;
  std::list<Running> running_;
};

}  // namespace cudamedic
