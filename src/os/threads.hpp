#pragma once

// Work on the other cores. There are never more threads than cores, and none while there is no
// work.

#include <atomic>
#include <functional>
#include <future>

namespace cudamedic::os {

// Work that runs once: on another thread, or on the one that waits for it, whichever comes first.
// Destroying it cancels the work, or waits if that has begun.
class Task {
 public:
  explicit Task(std::function<void()> work);
  Task(const Task&) = delete;
  Task(Task&&) = delete;
  Task& operator=(const Task&) = delete;
  Task& operator=(Task&&) = delete;
  ~Task();

  void wait();

  struct State;

 private:
  std::shared_ptr<State> state_;
};

// The result of `work`, which is started as a Task.
auto in_background(auto work) {
  auto call = std::make_shared<std::packaged_task<decltype(work())()>>(std::move(work));
  return std::async(std::launch::deferred,
                    [call, task = std::make_unique<Task>([call] { (*call)(); })] {
                      task->wait();
                      return call->get_future().get();
                    });
}

// Calls `work` once with each index below `count`, on this thread and, from `many` on, on one more.
void in_parallel(std::size_t count, std::size_t many, const auto& work) {
  std::atomic<std::size_t> next = 0;
  const auto take = [&] {
    for (auto index = next++; index < count; index = next++) work(index);
  };
  if (count < many) return take();
  auto helper = in_background(take);
  take();
  helper.get();
}

}  // namespace cudamedic::os
