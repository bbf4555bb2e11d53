#pragma once

#include <optional>

#include "os/descriptor.hpp"
#include "os/environment.hpp"

namespace cudamedic {

// A command in a session of its own. However this process ends, even by SIGKILL, nothing of that
// session stays running.
class Session {
 public:
  // Its standard output and error come through `output()`.
  static Result<Session> start(const Strings& arguments, const Environment& environment,
                               const std::string& folder);

  [[nodiscard]] int output() const { return output_.get(); }
  // As a shell gives it; none while it runs.
  std::optional<int> status();
  void stop() const;
  // What its processes hold, in bytes.
  [[nodiscard]] std::int64_t memory() const;

 private:
  Session(pid_t leader, Descriptor output) : leader_(leader), output_(std::move(output)) {}

  pid_t leader_;
  Descriptor output_;
  std::optional<int> status_;
};

}  // namespace cudamedic
