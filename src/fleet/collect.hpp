#pragma once

#include <functional>

#include "os/environment.hpp"
#include "util/result.hpp"

namespace cudamedic::fleet {

// What came back from one node.
struct NodeAnswer {
  std::string host;
  std::string snapshot;  // Empty when it gave none.
  std::string remark;    // Why not; or, with a snapshot, what else it printed.
};

struct Collection {
  Strings command;  // To run on each node.
  std::string hosts;
  Strings engine_options;
  int timeout = 0;  // For each node, in seconds.
  std::function<void(const NodeAnswer&)> take;
};

// A job on each node, so that one that is down or busy holds up no other.
Result<void> collect_through_slurm(const Collection& collection,
                                   const os::Environment& environment);
Result<void> collect_through_clush(const Collection& collection,
                                   const os::Environment& environment);

}  // namespace cudamedic::fleet
