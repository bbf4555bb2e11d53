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
  Strings options;
  os::Environment environment;
  std::function<void(const BuildProgress&)> show;
  std::function<void(const std::string&)> say;
  bool is_offline = false;  // Its processes get no network.
};

struct BuildFailure {
  explain::LogVerdict verdict;  // Of the last try's output.
  bool was_killed = false;
  Strings last_lines;
};

// The wheel, the rock or the build folder.
using Compiled = tl::expected<std::string, BuildFailure>;

// When memory runs out, halves the job count and continues with the objects compiled so far.
Result<Compiled> compile(Compilation compilation, const Machine& machine, const Catalog& catalog);

// Sets the variables by which the build tools take a number of jobs.
void set_jobs(os::Environment& environment, std::int64_t jobs);

}  // namespace cudamedic::build
