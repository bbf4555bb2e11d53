#include "os/nvml.hpp"

#include <array>

#include "os/child.hpp"

namespace cudamedic::os {
namespace {

std::string nvml_text(const Nvml& nvml, const char* name, auto... arguments) {
  std::array<char, 128> text{};
  nvml.call(name, arguments..., text.data(), unsigned{text.size() - 1});
  return text.data();
}

// The handles that the function `getter` gives for the indices below what `counter` gives.
std::vector<void*> nvml_handles(const Nvml& nvml, const char* counter, const char* getter,
                                auto... parent) {
  std::vector<void*> handles;
  unsigned count = 0;
  nvml.call(counter, parent..., &count);
  for (unsigned index = 0; index < count; ++index) {
    void* handle = nullptr;
    if (nvml.call(getter, parent..., index, &handle) == 0) handles.push_back(handle);
  }
  return handles;
}

// The driver's version, then a line for each device, with tabs between its name, UUID, SM and the
// UUIDs of its MIG instances.
Result<std::string> describe_driver(const std::string& path) {
  const auto nvml = TRY(Nvml::start(path));
  auto answer = nvml_text(nvml, "nvmlSystemGetDriverVersion");
  for (void* device : nvml.devices()) {
    int major_part = 0;
    int minor_part = 0;
    nvml.call("nvmlDeviceGetCudaComputeCapability", device, &major_part, &minor_part);
    answer +=
        fmt::format("\n{}\t{}\t{}", nvml_text(nvml, "nvmlDeviceGetName", device),
                    nvml_text(nvml, "nvmlDeviceGetUUID", device), (major_part * 10) + minor_part);
    for (void* instance : nvml.mig_instances(device))
      answer += "\t" + nvml_text(nvml, "nvmlDeviceGetUUID", instance);
  }
  nvml.call("nvmlShutdown");
  return answer;
}

}  // namespace

Result<Nvml> Nvml::start(const std::string& path) {
  const Nvml nvml{dlopen(path.c_str(), RTLD_NOW)};
  if (nvml.library == nullptr) return fail("the driver's libnvidia-ml.so.1 does not load");
  const int status = nvml.call("nvmlInit_v2");
  if (status != 0) return fail("NVML did not start (error {})", status);
  return nvml;
}

std::vector<void*> Nvml::devices() const {
  return nvml_handles(*this, "nvmlDeviceGetCount_v2", "nvmlDeviceGetHandleByIndex_v2");
}

std::vector<void*> Nvml::mig_instances(void* device) const {
  return nvml_handles(*this, "nvmlDeviceGetMaxMigDeviceCount",
                      "nvmlDeviceGetMigDeviceHandleByIndex", device);
}

Result<NvmlAnswer> ask_nvml(const std::string& path, std::chrono::milliseconds limit) {
  const auto output = TRY(call_in_child([&] { return describe_driver(path); }, limit));
  NvmlAnswer answer{.driver_version = std::string(before(output, "\n"))};
  for (const auto line : lines(after(output, "\n"))) {
    const auto columns = to_strings(split(line, "\t"));
    if (columns.size() < 3) continue;
    answer.devices.push_back({.name = columns[0],
                              .uuid = columns[1],
                              .sm = static_cast<int>(to_integer(columns[2]).value_or(0)),
                              .mig_uuids = {columns.begin() + 3, columns.end()}});
  }
  return answer;
}

}  // namespace cudamedic::os
