#pragma once

#include "model/machine.hpp"
#include "model/memory_use.hpp"

namespace cudamedic::diagnose {

inline constexpr const char* kAllocatorVariable = "PYTORCH_CUDA_ALLOC_CONF";

// One for each GPU that the command used. If it used none, for the fullest.
std::vector<MemoryUse> read_memory_use(const std::vector<MemorySample>& samples);

// What the installed torch takes against fragmentation; empty when it takes nothing.
std::string allocator_setting(const Machine& machine);
// `settings` with that one added, unless they speak of it already.
std::string with_allocator_setting(const std::string& settings, const Machine& machine);

// What to do about it; nothing for a level use. `settings` are those that the allocator ran with.
Remedy memory_remedy(const MemoryUse& use, const Machine& machine, const std::string& settings);

}  // namespace cudamedic::diagnose
