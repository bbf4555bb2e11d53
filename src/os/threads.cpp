#include "os/threads.hpp"

#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <utility>

namespace cudamedic::os {

struct Task::State {
  // Whether it is done afterwards. False, at once, while another thread runs it.
  bool try_to_run() {
    const std::unique_lock lock(running, std::try_to_lock);
    if (lock && work) std::exchange(work, {})();
    return lock.owns_lock();
  }

  std::mutex running;
  std::function<void()> work;
};

namespace {

constexpr int kMostWorkers = 3;

class TaskQueue {
 public:
  void add(std::shared_ptr<Task::State> task) {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
    if (start_worker()) ++workers_;
  }

  // Runs the oldest task. False if there is none, which ends a worker.
  bool run_one(bool is_worker) {
    std::unique_lock lock(mutex_);
    if (tasks_.empty()) {
      workers_ -= is_worker ? 1 : 0;
      return false;
    }
    const auto task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task->try_to_run();
    return true;
  }

  void remove(const std::shared_ptr<Task::State>& task) {
    const std::scoped_lock lock(mutex_);
    std::erase(tasks_, task);
  }

 private:
  bool start_worker() {
    // Under `ulimit -v`, as on login nodes, the mapped libraries need all the addresses there are.
    rlimit addresses{};
    cpu_set_t cores;
    if (getrlimit(RLIMIT_AS, &addresses) != 0 || addresses.rlim_cur != RLIM_INFINITY ||
        sched_getaffinity(0, sizeof(cores), &cores) != 0 ||
        workers_ >= std::clamp(CPU_COUNT(&cores) - 1, 1, kMostWorkers))
      return false;
    // Signals are the main thread's to take.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    pthread_t thread{};
    const bool has_started = pthread_create(&thread, nullptr, work_until_empty, this) == 0;
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (!has_started) return false;
    // A new thread can wait for milliseconds behind its parent, so it is moved to another core.
    auto others = cores;
    CPU_CLR(static_cast<std::size_t>(sched_getcpu()), &others);
    pthread_setaffinity_np(thread, sizeof(others), &others);
    pthread_setaffinity_np(thread, sizeof(cores), &cores);
    pthread_detach(thread);
    return true;
  }

  static void* work_until_empty(void* queue) {
    while (static_cast<TaskQueue*>(queue)->run_one(true)) {
    }
    return nullptr;
  }

  std::mutex mutex_;
  std::deque<std::shared_ptr<Task::State>> tasks_;
  int workers_ = 0;
};

TaskQueue& task_queue() {
  // NOLINTNEXTLINE(*-owning-memory,*-non-const-global-variables): a worker may outlive main.
  static auto* const queue = new TaskQueue;
  return *queue;
}

}  // namespace

Task::Task(std::function<void()> work) : state_(std::make_shared<State>()) {
  state_->work = std::move(work);
  task_queue().add(state_);
}

Task::~Task() {
  task_queue().remove(state_);
  const std::scoped_lock lock(state_->running);
  state_->work = nullptr;
}

void Task::wait() {
  task_queue().remove(state_);
  while (!state_->try_to_run()) {
    if (task_queue().run_one(false)) continue;
    // With no other task to help with, this sleeps until it has ended.
    const std::scoped_lock lock(state_->running);
  }
}

}  // namespace cudamedic::os
