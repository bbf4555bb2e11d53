#pragma once

#include "build/source_tree.hpp"
#include "explain/explain.hpp"
#include "os/environment.hpp"

namespace cudamedic::build {

struct Compilation {
  ProjectKind kind;
  std::string folder;  // In the private copy.
  std::string output;
  std::string log;
  std::string driver;  // The script that runs a Python project's backend.
  Strings options;
  os::Environment environment;
  std::function<void(const BuildProgress&)> show;
  std::function<void(const std::string&)> say;
  // Gets the output of a failed try, changes what that calls for, and says whether to try again.
  std::function<Result<bool>(std::string_view, os::Environment&)> recover;
  bool is_offline = false;  // Its processes get no network.
};

struct BuildFailure {
  explain::LogVerdict verdict;  // Of the last try's output.
  bool was_killed = false;
  Strings last_lines;
};

// The wheel, the rock or the build folder.
using Compiled = tl::expected<std::string, BuildFailure>;

// After a failure it continues with the objects compiled so far: with half the jobs if memory ran
// out, and else if `recover` has found something to change.
Result<Compiled> compile(Compilation compilation, const Machine& machine, const Catalog& catalog);

}  // namespace cudamedic::build
