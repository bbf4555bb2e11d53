#pragma once

#include <dlfcn.h>

#include <vector>

namespace cudamedic::os {

// Calls an NVML function by name. Zero is success, as in NVML.
template <typename... Arguments>
int nvml_call(void* library, const char* name, Arguments... arguments) {
  constexpr int kFunctionNotFound = 13;
  auto* function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name));
  return function == nullptr ? kFunctionNotFound : function(arguments...);
}

inline std::vector<void*> mig_instances(void* library, void* device) {
  std::vector<void*> instances;
  unsigned slots = 0;
  nvml_call(library, "nvmlDeviceGetMaxMigDeviceCount", device, &slots);
  for (unsigned slot = 0; slot < slots; ++slot) {
    void* instance = nullptr;
    if (nvml_call(library, "nvmlDeviceGetMigDeviceHandleByIndex", device, slot, &instance) == 0)
      instances.push_back(instance);
  }
  return instances;
}

}  // namespace cudamedic::os
