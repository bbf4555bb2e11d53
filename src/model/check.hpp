#pragma once

#include "model/finding.hpp"

namespace cudamedic::inline model {

// One test of `cudamedic verify`.
struct Check {
  enum class Status : std::uint8_t { passed, failed, skipped };

  std::string suite;
  std::string step;  // build, load or run
  std::string title;
  Status status = Status::skipped;
  std::string detail;
  std::string fault;  // As its program classes a failure: wrong-numbers, header-mismatch or empty.
  bool is_absent = false;  // Its suite is not installed.
  bool lacks_gpu = false;  // It was skipped because there is none to use.
  double seconds = 0;
  std::string output;  // Of a failure.
  std::vector<Finding> findings;
  std::vector<double> pixels, scores;  // Of one digit that it recognised.

  [[nodiscard]] std::string id() const { return suite + "." + step; }
  [[nodiscard]] bool needs_gpu() const { return step == "run"; }
  [[nodiscard]] bool has_passed() const { return status == Status::passed; }
  [[nodiscard]] bool has_failed() const { return status == Status::failed; }
  [[nodiscard]] std::string_view status_name() const {
    if (has_passed()) return "passed";
    return has_failed() ? "failed" : "skipped";
  }
};

// A GPU as the driver describes it.
struct StartedGpu {
  std::string name;
  int sm = 0;
  std::int64_t memory = 0;
};

struct Verification {
  std::vector<StartedGpu> gpus;
  std::vector<Check> checks;  // From the driver up.
};

}  // namespace cudamedic::inline model
