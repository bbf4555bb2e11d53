#pragma once

// What rules an option out.

#include <vector>

#include "resolve/options.hpp"
#include "resolve/request.hpp"

namespace cudamedic {

// What a stack has to run on. What is unknown rules nothing out.
struct Target {
  std::vector<Gpu> gpus;
  Version driver;
  Version glibc;
  bool is_arm = false;
  const DriverTable::JetPack* jetpack = nullptr;
};

// Why `option` cannot run there; empty when it can.
std::string objection(const Option& option, const Target& target, const Catalog& catalog);

// Whether two options can be in one stack.
bool agree(const Option& one, const Option& other);
// Why they cannot.
std::string disagreement(const Option& one, const Option& other, const Catalog& catalog);

// "torch 2.4.0 for CUDA 12.1"
std::string option_text(const Option& option, const Catalog& catalog);
// "==12.*" as "12", ">=9.1,<10" as "9.1 or later but before 10".
std::string clauses_text(const std::string& clauses);

}  // namespace cudamedic
