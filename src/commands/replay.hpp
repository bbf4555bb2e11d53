#pragma once

// Machines that are read from a snapshot or assumed, and not surveyed.

#include "probe/survey.hpp"

namespace cudamedic::commands {

// --gpu, --driver and --target: hardware to assume in place of what the machine has.
struct AssumptionOptions {
  std::string gpu;
  std::string driver;
  std::string target;  // A snapshot to take both from.
};

Result<probe::Assumptions> read_assumptions(const AssumptionOptions& options);

// Reads a file of this machine, or standard input for "-". An error names the file.
Result<Snapshot> load_snapshot(const std::string& path);

}  // namespace cudamedic::commands
