#pragma once

#include "diagnose/case.hpp"
#include "os/environment.hpp"
#include "os/reader.hpp"

namespace cudamedic::verify {

using diagnose::Case;

// The copy of cuBLAS, cuDNN, TensorRT or NCCL that this environment's programs get.
struct LibraryCopy {
  std::string path;    // Empty when there is none.
  std::string header;  // Empty when a build with the toolkit would have none.
  Strings companions;  // What a framework would open before it.
};

// `toolkit` may be null.
LibraryCopy find_library_copy(const Case& c, const Toolkit* toolkit, const Component& component,
                              const os::Environment& environment, os::Reader& reader);

// One component's checks, and how the component is installed here.
struct Suite {
  using Kind = Component::Check::Kind;

  std::string name, title;
  Kind kind = Kind::framework;
  Strings steps;
  std::string component;  // Its name in goals, and in the machine's packages.
  std::string absence;    // Why there is nothing to check; empty when it is installed.
  bool is_needed = false;
  const Toolkit* toolkit = nullptr;
  const Package* package = nullptr;
  LibraryCopy library;
  Strings command;  // Runs the suite's program: the built-in one, until one is compiled.
};

// Every suite with its steps (build, load or run), from the driver up.
std::vector<Suite> known_suites(const Catalog& catalog);

// The same, with what is installed. `folder` holds the programs.
std::vector<Suite> find_suites(const Case& c, const os::Environment& environment,
                               os::Reader& reader, const std::string& folder);

// Fails for a name in `only` that is neither a suite nor a check, nor among `others`.
Result<void> check_suite_names(const Strings& only, const Strings& others, const Catalog& catalog);

struct CompileCommand {
  Strings arguments;
  std::string product;
  // Link to target. nvcc passes paths to a shell unquoted, so it is given links with plain names.
  std::map<std::string, std::string> links;
};

// Builds the suite's program in `folder`, for these GPUs or else for nvcc's default.
CompileCommand compile_command(const Case& c, const Suite& suite, const std::vector<int>& sms,
                               const std::string& folder);

}  // namespace cudamedic::verify
