#pragma once

#include "model/machine.hpp"
#include "model/memory_use.hpp"

namespace cudamedic::diagnose {

inline constexpr const char* kAllocatorVariable = "PYTORCH_CUDA_ALLOC_CONF";

// One entry for each GPU that the command used; if it used none, one for the fullest GPU.
std::vector<MemoryUse> read_memory_use(const std::vector<MemorySample>& samples);

// The installed torch's allocator option against fragmentation; empty when it has none.
std::string allocator_setting(const Machine& machine);
// `settings` with that option added, unless they already set it.
std::string with_allocator_setting(const std::string& settings, const Machine& machine);

// The remedy for growing memory use, if any. `settings` are those that the allocator ran with.
Remedy memory_remedy(const MemoryUse& use, const Machine& machine, const std::string& settings);

}  // namespace cudamedic::diagnose
