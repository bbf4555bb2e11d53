#pragma once

#include "cli/invocation.hpp"
#include "resolve/request.hpp"
#include "store/given_files.hpp"

namespace cudamedic {

// What `plan` or `install` is asked for, wherever that is written.
struct Order {
  Request request;
  GivenFiles files;
  std::optional<Project> project;  // Set when the request is the project's.
};

// The flags that say which machine a plan is for.
Strings planning_flags(const Options& options);

// False, with the reason as the invocation's failure, for an impossible plan, and with --strict for
// one that leaves something out.
bool is_acceptable(const StackPlan& plan, Invocation& invocation);

Result<Order> read_order(Invocation& invocation, const Machine& machine);

}  // namespace cudamedic
