#pragma once

#include "cli/invocation.hpp"
#include "os/memory_sampler.hpp"

namespace cudamedic {

// What --watch-memory and --tune-allocator add to `run`. Neither keeps the command from running.
class MemoryWatch {
 public:
  // Just before the command.
  MemoryWatch(Invocation& invocation, const Machine& machine);

  void report();

 private:
  [[nodiscard]] std::string allocator_settings() const;
  void tune_allocator();

  Invocation* invocation_;
  const Machine* machine_;
  std::optional<MemorySampler> sampler_;
};

}  // namespace cudamedic
