#pragma once

// What rules a candidate out.

#include "resolve/candidates.hpp"

namespace cudamedic::resolve {

// What a stack has to run on. What is unknown rules nothing out.
struct Target {
  std::vector<Gpu> gpus;
  Version driver;
  Version glibc;
  bool is_arm = false;
  bool needs_machine_code = false;  // PTX that the driver has to compile is not enough.
  const DriverTable::JetPack* jetpack = nullptr;
};

// The machine's GPUs, C library and processor, under this driver.
Target target_of(const Machine& machine, const Version& driver, const Catalog& catalog);

// Why a candidate is ruled out.
struct Conflict {
  enum class Kind : std::uint8_t { old_gpu, new_gpu, driver, glibc, processor };

  Kind kind = Kind::driver;
  int sm = 0;      // The lowest or highest that the candidate supports; zero for a toolkit.
  Version needed;  // The oldest driver or glibc that it supports.
  const Gpu* gpu = nullptr;
};

// None when `candidate` can run there.
std::optional<Conflict> find_conflict(const Candidate& candidate, const Target& target,
                                      const Catalog& catalog);

// That conflict in words; empty when there is none.
std::string conflict_text(const Candidate& candidate, const Target& target, const Catalog& catalog);

// Whether two candidates can be in one stack.
bool agree(const Candidate& one, const Candidate& other);
// Why they cannot.
std::string disagreement(const Candidate& one, const Candidate& other, const Catalog& catalog);

// "torch 2.4.0 for CUDA 12.1"
std::string candidate_text(const Candidate& candidate, const Catalog& catalog);

}  // namespace cudamedic::resolve
