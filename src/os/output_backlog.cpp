#include "os/output_backlog.hpp"

#include <utility>

#include "util/text.hpp"

namespace cudamedic::os {
namespace {

// After 64 MiB, about 16 MB a second, so that the reader takes no core from a flood's writer.
constexpr std::size_t kChunksBeforePacing = 256;
constexpr std::chrono::milliseconds kRestPerChunk(16);

}  // namespace

void OutputBacklog::append(std::string_view bytes) {
  filling_ += bytes;
  if (filling_.size() < kChunkSize) return;
  const std::scoped_lock lock(mutex_);
  chunks_.push_back(std::exchange(filling_, {}));
  if (chunks_.size() > kMostChunks) {
    filling_ = std::move(chunks_.front());
    chunks_.pop_front();
    blanked_lines_ += count_line_feeds(filling_);
    filling_.clear();
  }
  changed_.notify_one();
}

void OutputBacklog::close(bool is_wanted) {
  const std::scoped_lock lock(mutex_);
  if (!filling_.empty()) chunks_.push_back(std::exchange(filling_, {}));
  if (!is_wanted) {
    chunks_.clear();
    blanked_lines_ = 0;
  }
  is_closed_ = true;
  closed_.notify_one();
  changed_.notify_one();
}

std::size_t OutputBacklog::read(std::span<char> buffer) {
  if (read_up_to_ == reading_.size()) {
    std::unique_lock lock(mutex_);
    if (++chunks_read_ > kChunksBeforePacing)
      closed_.wait_for(lock, kRestPerChunk, [&] { return is_closed_; });
    changed_.wait(lock, [&] { return is_closed_ || !chunks_.empty(); });
    if (chunks_.empty()) return 0;
    read_up_to_ = 0;
    if (blanked_lines_ > 0) {
      reading_.assign(std::min(blanked_lines_, kChunkSize), '\n');
      blanked_lines_ -= reading_.size();
    } else {
      reading_ = std::move(chunks_.front());
      chunks_.pop_front();
    }
  }
  const auto count = reading_.copy(buffer.data(), buffer.size(), read_up_to_);
  read_up_to_ += count;
  return count;
}

}  // namespace cudamedic::os
