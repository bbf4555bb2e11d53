#include "os/memory_sampler.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>

#include <cstdio>
#include <fstream>

#include "os/nvml.hpp"
#include "os/process.hpp"
#include "util/ranges.hpp"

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

std::optional<std::vector<GpuProcess>> gpu_processes(const Nvml& nvml, void* device) {
  constexpr unsigned kRoom = 1024;
  std::vector<GpuProcessWithInstance> newer(kRoom);
  std::vector<GpuProcess> processes(kRoom);
  unsigned count = kRoom;
  if (nvml.call("nvmlDeviceGetComputeRunningProcesses_v2", device, &count, newer.data()) == 0) {
    std::ranges::transform(newer, processes.begin(), &GpuProcessWithInstance::process);
  } else if (count = kRoom; nvml.call("nvmlDeviceGetComputeRunningProcesses", device, &count,
                                      processes.data()) != 0) {
    return std::nullopt;
  }
  processes.resize(std::min(count, kRoom));
  return processes;
}

// Unknown if no such process is visible: in a container, older drivers report the host's ids.
std::optional<bool> descends_from(std::int64_t process, pid_t ancestor) {
  for (bool is_first = true; process > 1 || is_first; is_first = false) {
    const auto fields = process_status(process);
    if (fields.size() < 2) return is_first ? std::nullopt : std::optional(false);
    process = to_integer(fields[1]).value_or(0);
    if (process == ancestor) return true;
  }
  return false;
}

MemorySample sample_gpu(const Nvml& nvml, void* device, pid_t ancestor,
                        std::map<unsigned, bool>& is_own) {
  std::array<std::int64_t, 3> memory{};  // Total, free and used.
  nvml.call("nvmlDeviceGetMemoryInfo", device, memory.data());
  MemorySample sample{.total = memory[0], .used = memory[2]};
  const auto processes = gpu_processes(nvml, device);
  sample.is_opaque = !processes || processes->empty();
  for (const auto& process : processes.value_or(std::vector<GpuProcess>())) {
    // A worker still belongs to the command after its parent has exited.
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

// Under MIG only the instances report their memory use.
Result<std::vector<void*>> devices_to_sample(const Nvml& nvml) {
  std::vector<void*> devices;
  for (void* device : nvml.devices()) {
    const auto instances = nvml.mig_instances(device);
    append(devices, instances.empty() ? std::vector{device} : instances);
  }
  if (devices.empty()) return fail("NVML sees no GPU");
  return devices;
}

// Appends samples to `record` for as long as `ancestor` lives. Closes `ready` after the first ones.
Result<void> keep_sampling(const std::string& path, int record, Descriptor& ready, pid_t ancestor) {
  const auto nvml = TRY(Nvml::start(path));
  const auto devices = TRY(devices_to_sample(nvml));
  const auto started = std::chrono::steady_clock::now();
  std::map<unsigned, bool> is_own;
  std::vector<MemorySample> written(devices.size(), {.seconds = -1});
  for (; getppid() == ancestor; ready = {}, usleep(100000)) {
    for (std::size_t gpu = 0; gpu < devices.size(); ++gpu) {
      auto sample = sample_gpu(nvml, devices[gpu], ancestor, is_own);
      sample.gpu = static_cast<int>(gpu);
      sample.seconds =
          std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
      // Keep every increase, and fewer other samples over time, so that a long run stays small.
      auto& last = written[gpu];
      if (sample.seconds - last.seconds < sample.seconds / 500 && sample.own <= last.own &&
          sample.used <= last.used)
        continue;
      last = sample;
      write_all(record, {reinterpret_cast<const char*>(&sample), sizeof sample});
    }
  }
  return {};
}

}  // namespace

Result<MemorySampler> MemorySampler::start(const std::string& nvml_path) {
  // glibc has memfd_create only from 2.27 on. The flag is MFD_CLOEXEC.
  Descriptor record(static_cast<int>(syscall(SYS_memfd_create, "samples", 1U)));
  if (!record) return last_error("a temporary file");
  // The child writes its error to this pipe, or closes it once it is sampling.
  auto ready = TRY(open_pipe());
  const auto body = [&, parent = getpid()] {
    const auto sampled = keep_sampling(nvml_path, record.get(), ready.theirs, parent);
    if (!sampled) write_all(ready.theirs.get(), sampled.error().message);
    return 0;
  };
  const auto child =
      TRY(ChildProcess::start(body, {.folder = "",
                                     .streams = {kNullStream, kNullStream, kNullStream},
                                     .isolation = Isolation::group}));
  ready.theirs = {};
  MemorySampler sampler(child.id(), std::move(record));
  pollfd input{ready.ours.get(), POLLIN, 0};
  std::array<char, 256> buffer{};
  const std::string error(poll(&input, 1, 20000) > 0 ? read_some(input.fd, buffer)
                                                     : "NVML gave no answer in 20 s");
  if (error.empty()) return sampler;
  sampler.stop();
  return fail(Error::Kind::unavailable, error);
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
