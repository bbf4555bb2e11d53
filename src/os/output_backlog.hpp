#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <span>
#include <string>

namespace cudamedic::os {

// Carries a copy of a command's output to a thread that reads it. The writer never waits: when the
// reader is too far behind, the oldest lines are blanked, which keeps the later lines' numbers.
class OutputBacklog {
 public:
  static constexpr std::size_t kChunkSize = 256U << 10U;
  static constexpr std::size_t kMostChunks = 128;

  void append(std::string_view bytes);
  // Ends the output. Unless it `is_wanted`, what has not been read yet is dropped.
  void close(bool is_wanted);
  // Waits for a whole chunk, or for the end. Zero at the end. A flood is read at a slow pace.
  std::size_t read(std::span<char> buffer);

 private:
  std::string filling_;  // The writer's own.

  std::mutex mutex_;
  std::condition_variable changed_;
  std::condition_variable closed_;
  std::deque<std::string> chunks_;
  std::size_t blanked_lines_ = 0;
  bool is_closed_ = false;

  std::string reading_;  // The reader's own.
  std::size_t read_up_to_ = 0;
  std::size_t chunks_read_ = 0;
};

}  // namespace cudamedic::os
