#include "os/memory_sampler.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <map>
#include <optional>

#include "os/nvml_call.hpp"
#include "os/process.hpp"

namespace cudamedic::os {
namespace {

// nvmlProcessInfo_v2_t, and the _v1_t before it. Some drivers of branch 535 have a longer _v3.
struct GpuProcess {
  unsigned id = 0;
  std::uint64_t memory = 0;
};
struct GpuProcessWithInstance {
  GpuProcess process;
  std::uint64_t instance = 0;
};

std::optional<std::vector<GpuProcess>> gpu_processes(void* nvml, void* device) {
  constexpr unsigned kRoom = 1024;
  std::vector<GpuProcessWithInstance> newer(kRoom);
  std::vector<GpuProcess> processes(kRoom);
  unsigned count = kRoom;
  if (nvml_call(nvml, "nvmlDeviceGetComputeRunningProcesses_v2", device, &count, newer.data()) ==
      0) {
    std::ranges::transform(newer, processes.begin(), &GpuProcessWithInstance::process);
  } else if (count = kRoom; nvml_call(nvml, "nvmlDeviceGetComputeRunningProcesses", device, &count,
                                      processes.data()) != 0) {
    return std::nullopt;
  }
  processes.resize(std::min(count, kRoom));
  return processes;
}

// None for a number that is no process here, as older drivers give inside a container.
std::optional<bool> descends_from(std::int64_t process, pid_t ancestor) {
  for (bool is_first = true; process > 1 || is_first; is_first = false) {
    std::string line;
    std::getline(std::ifstream(fmt::format("/proc/{}/stat", process)), line);
    const auto fields = words(std::string_view(line).substr(line.rfind(')') + 1));
    if (fields.size() < 2) return is_first ? std::nullopt : std::optional(false);
    process = to_integer(fields[1]).value_or(0);
    if (process == ancestor) return true;
  }
  return false;
}

MemorySample sample_gpu(void* nvml, void* device, pid_t ancestor,
                        std::map<unsigned, bool>& is_own) {
  std::array<std::int64_t, 3> memory{};  // Total, free and used.
  nvml_call(nvml, "nvmlDeviceGetMemoryInfo", device, memory.data());
  MemorySample sample{.total = memory[0], .used = memory[2]};
  const auto processes = gpu_processes(nvml, device);
  sample.is_opaque = !processes || processes->empty();
  for (const auto& process : processes.value_or(std::vector<GpuProcess>())) {
    // A worker is still the command's after its parent has gone.
    if (const auto answer = descends_from(process.id, ancestor))
      is_own.emplace(process.id, *answer);
    const auto held = static_cast<std::int64_t>(process.memory);
    if (held <= 0 || !is_own.contains(process.id)) {
      sample.is_opaque = true;
    } else {
      (is_own[process.id] ? sample.own : sample.others) += held;
    }
  }
  return sample;
}

// Under MIG the instances have the memory, and the whole GPU refuses to tell.
std::vector<void*> devices_to_sample(void* nvml) {
  std::vector<void*> devices;
  unsigned count = 0;
  nvml_call(nvml, "nvmlDeviceGetCount_v2", &count);
  for (unsigned index = 0; index < count; ++index) {
    void* device = nullptr;
    if (nvml_call(nvml, "nvmlDeviceGetHandleByIndex_v2", index, &device) != 0) continue;
    const auto instances = mig_instances(nvml, device);
    if (instances.empty()) devices.push_back(device);
    devices.insert(devices.end(), instances.begin(), instances.end());
  }
  return devices;
}

// Writes to `ready` why it cannot, or closes that after its first samples.
void keep_sampling(const std::string& path, int record, Descriptor ready, pid_t ancestor) {
  void* nvml = dlopen(path.c_str(), RTLD_NOW);
  const int status = nvml == nullptr ? 0 : nvml_call(nvml, "nvmlInit_v2");
  const auto devices =
      nvml == nullptr || status != 0 ? std::vector<void*>() : devices_to_sample(nvml);
  if (devices.empty()) {
    const auto why =
        status == 0 ? "NVML sees no GPU" : fmt::format("NVML did not start (error {})", status);
    write_all(ready.get(), nvml == nullptr ? "the driver's libnvidia-ml.so.1 does not load" : why);
    return;
  }
  const auto started = std::chrono::steady_clock::now();
  std::map<unsigned, bool> is_own;
  std::vector<MemorySample> written(devices.size(), {.seconds = -1});
  for (; getppid() == ancestor; ready = {}, usleep(100000)) {
    for (std::size_t gpu = 0; gpu < devices.size(); ++gpu) {
      auto sample = sample_gpu(nvml, devices[gpu], ancestor, is_own);
      sample.gpu = static_cast<int>(gpu);
      sample.seconds =
          std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
      // Every rise is kept, and of the rest ever less, so that a run of days stays small.
      auto& last = written[gpu];
      if (sample.seconds - last.seconds < sample.seconds / 500 && sample.own <= last.own &&
          sample.used <= last.used)
        continue;
      last = sample;
      write_all(record, {reinterpret_cast<const char*>(&sample), sizeof sample});
    }
  }
}

}  // namespace

Result<MemorySampler> MemorySampler::start(const std::string& nvml_path) {
  std::array<int, 2> ends{};
  // glibc has memfd_create only from 2.27 on. The flag is MFD_CLOEXEC.
  Descriptor record(static_cast<int>(syscall(SYS_memfd_create, "samples", 1U)));
  if (!record || pipe2(ends.data(), O_CLOEXEC) != 0) return last_error("a temporary file");
  const Descriptor ours(ends[0]);
  Descriptor theirs(ends[1]);
  const pid_t parent = getpid();
  const auto child = TRY(ChildProcess::start(
      [&] {
        keep_sampling(nvml_path, record.get(), std::move(theirs), parent);
        return 0;
      },
      {.folder = "",
       .streams = {kNullStream, kNullStream, kNullStream},
       .isolation = Isolation::group}));
  theirs = {};
  MemorySampler sampler(child.id(), std::move(record));
  pollfd input{ours.get(), POLLIN, 0};
  std::string why = "NVML gave no answer in 20 s";
  if (poll(&input, 1, 20000) > 0) {
    why.resize(256);
    why.resize(
        static_cast<std::size_t>(std::max<ssize_t>(read(ours.get(), why.data(), why.size()), 0)));
  }
  if (why.empty()) return sampler;
  sampler.stop();
  return fail(Error::Kind::unavailable, why);
}

std::vector<MemorySample> MemorySampler::stop() {
  kill(child_, SIGKILL);
  std::vector<MemorySample> samples;
  MemorySample sample;
  while (pread(record_.get(), &sample, sizeof sample,
               static_cast<off_t>(samples.size() * sizeof sample)) == sizeof sample)
    samples.push_back(sample);
  return samples;
}

}  // namespace cudamedic::os
