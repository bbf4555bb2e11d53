#include "os/nvml.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <array>

#include "os/child.hpp"
#include "os/nvml_call.hpp"

namespace cudamedic::os {
namespace {

template <typename... Arguments>
std::string nvml_text(void* library, const char* name, Arguments... arguments) {
  std::array<char, 128> text{};
  nvml_call(library, name, arguments..., text.data(), unsigned{text.size() - 1});
  return text.data();
}

// One line a device, with tabs between its name, UUID, SM and the UUIDs of its MIG instances.
std::string describe_device(void* library, void* device) {
  int major_part = 0;
  int minor_part = 0;
  nvml_call(library, "nvmlDeviceGetCudaComputeCapability", device, &major_part, &minor_part);
  auto line =
      fmt::format("{}\t{}\t{}", nvml_text(library, "nvmlDeviceGetName", device),
                  nvml_text(library, "nvmlDeviceGetUUID", device), (major_part * 10) + minor_part);
  for (void* instance : mig_instances(library, device))
    line += "\t" + nvml_text(library, "nvmlDeviceGetUUID", instance);
  return line + "\n";
}

std::string describe_driver(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW);
  if (library == nullptr) return "!NVML does not load";
  if (const int status = nvml_call(library, "nvmlInit_v2"); status != 0) {
    return fmt::format("!NVML did not start (error {})", status);
  }
  auto answer = nvml_text(library, "nvmlSystemGetDriverVersion") + "\n";
  unsigned count = 0;
  nvml_call(library, "nvmlDeviceGetCount_v2", &count);
  for (unsigned index = 0; index < count; ++index) {
    void* device = nullptr;
    if (nvml_call(library, "nvmlDeviceGetHandleByIndex_v2", index, &device) == 0) {
      answer += describe_device(library, device);
    }
  }
  nvml_call(library, "nvmlShutdown");
  return answer;
}

}  // namespace

Result<NvmlAnswer> ask_nvml(const std::string& path, std::chrono::milliseconds limit) {
  const auto output = TRY(call_in_child([&] { return describe_driver(path); }, limit));
  if (output.empty()) return fail("NVML ended the process that asked it");
  if (output.starts_with('!')) return fail(output.substr(1));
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
