#pragma once

#include "os/reader.hpp"
#include "os/threads.hpp"

namespace cudamedic::os {

// Reads a machine's files in the background. It has a Reader of its own, so it needs no lock.
template <typename Value>
class ReadingJob {
 public:
  // `read` takes a Reader, and must own whatever else it uses, unless that never changes.
  ReadingJob(Reader& reader, auto read)
      : reader_(&reader),
        outcome_(in_background([own = reader.fresh_copy(), work = std::move(read)]() mutable {
          // These end with the work, so that this thread pays for freeing them.
          auto source = std::move(own);
          auto job = std::move(work);
          return Outcome{job(source), source.problems()};
        })) {}

  // Waits for the value, and adds what could not be read to the first reader's problems.
  Value finish() {
    auto outcome = outcome_.get();
    for (const auto& [path, reason] : outcome.problems)
      reader_->note_problem({.message = reason, .path = path});
    return std::move(outcome.value);
  }

 private:
  struct Outcome {
    Value value;
    std::map<std::string, std::string> problems;
  };

  Reader* reader_;
  std::future<Outcome> outcome_;
};

}  // namespace cudamedic::os
