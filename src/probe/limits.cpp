// The memory and processors that this process may really use.

#include "formats/fields.hpp"
#include "probe/probes.hpp"
#include "util/path.hpp"

namespace cudamedic::probe {
namespace {

// cgroup v1 writes "no limit" as a number near 2^63.
constexpr std::int64_t kUnlimited = std::int64_t{1} << 60U;

void tighten(Limit& limit, std::int64_t value, const std::string& source) {
  if (value > 0 && value < kUnlimited && (limit.value == 0 || value < limit.value))
    limit = {.value = value, .source = source};
}

// "64m", "16384 kB" or plain bytes.
std::int64_t byte_count(std::string_view text, std::int64_t unit = 1) {
  const auto digits = text.substr(0, text.find_first_not_of("0123456789"));
  const auto suffix = lower_case(trim(text.substr(digits.size())).substr(0, 1));
  if (suffix == "k") unit = 1 << 10;
  if (suffix == "m") unit = 1 << 20;
  if (suffix == "g") unit = 1 << 30;
  const auto number = to_integer(digits).value_or(0);
  return number < kUnlimited / unit ? number * unit : 0;
}

// "0-3,8" is five.
std::int64_t cpu_list_size(std::string_view list) {
  std::int64_t count = 0;
  for (const auto range : words(list, ",\n")) {
    const Version first(range);
    count += Version(after(range, "-")).or_else(first)[0] - first[0] + 1;
  }
  return count;
}

// This process's group under `controller`, and those above it: any of them can set the limit.
Strings cgroup_folders(os::Reader& reader, const std::string& controller) {
  const auto mount = join_path("/sys/fs/cgroup", controller);
  Strings folders = {mount};
  const auto groups = reader.text("/proc/self/cgroup");
  for (const auto line : lines(groups)) {
    const auto rest = after(line, ":");
    if (!has(split(before(rest, ":"), ","), controller)) continue;
    for (auto path = normal_path(after(rest, ":")); path != "/"; path = parent_path(path))
      folders.push_back(mount + path);
  }
  return folders;
}

void apply_cgroups(os::Reader& reader, Platform& platform) {
  const auto read = [&](const std::string& path) { return reader.optional_text(path); };
  const auto apply_quota = [&](std::string_view quota, std::string_view period) {
    const std::int64_t slice = Version(period)[0];
    if (slice > 0) tighten(platform.cpus, (Version(quota)[0] + slice - 1) / slice, "cgroup");
  };
  for (const auto& folder : cgroup_folders(reader, "")) {
    tighten(platform.memory, byte_count(read(folder + "/memory.max")), "cgroup");
    tighten(platform.cpus, cpu_list_size(read(folder + "/cpuset.cpus.effective")), "cgroup");
    const auto quota = read(folder + "/cpu.max");
    apply_quota(quota, after(quota, " "));
  }
  for (const auto& folder : cgroup_folders(reader, "memory"))
    tighten(platform.memory, byte_count(read(folder + "/memory.limit_in_bytes")), "cgroup");
  for (const auto& folder : cgroup_folders(reader, "cpu"))
    apply_quota(read(folder + "/cpu.cfs_quota_us"), read(folder + "/cpu.cfs_period_us"));
}

void apply_slurm(const os::Environment& environment, Platform& platform) {
  const auto on_node = Version(environment.get("SLURM_CPUS_ON_NODE"));
  const auto cpus = on_node.or_else(Version(environment.get("SLURM_CPUS_PER_TASK")))[0];
  tighten(platform.cpus, cpus, "Slurm");
  tighten(platform.memory, byte_count(environment.get("SLURM_MEM_PER_NODE"), 1 << 20), "Slurm");
  const auto each = byte_count(environment.get("SLURM_MEM_PER_CPU"), 1 << 20);
  if (cpus > 0 && each < kUnlimited / cpus) tighten(platform.memory, each * cpus, "Slurm");
}

std::int64_t shared_memory_size(os::Reader& reader) {
  auto mounts = reader.text("/proc/self/mounts");
  if (mounts.empty()) mounts = reader.text("/proc/mounts");
  if (mounts.empty()) mounts = reader.text("/proc/self/mountinfo");
  std::int64_t size = 0;
  // A later mount covers an earlier one.
  for (const auto line : lines(mounts)) {
    if (contains(line, " /dev/shm ")) size = byte_count(after(line, "size="));
  }
  return size;
}

}  // namespace

void probe_limits(SurveyState& survey) {
  auto& reader = survey.reader;
  auto& platform = survey.machine.platform;
  tighten(platform.memory, byte_count(formats::field(reader.text("/proc/meminfo"), "MemTotal")),
          "installed");
  tighten(platform.cpus, cpu_list_size(reader.text("/sys/devices/system/cpu/online")), "installed");
  if (platform.cpus.value == 0) {
    const auto processors = formats::field_values(reader.text("/proc/cpuinfo"), "processor").size();
    tighten(platform.cpus, static_cast<std::int64_t>(processors), "installed");
  }
  const auto allowed = formats::field(reader.text("/proc/self/status"), "Cpus_allowed_list");
  apply_slurm(survey.environment, platform);
  apply_cgroups(reader, platform);
  tighten(platform.cpus, cpu_list_size(allowed), "affinity");
  const auto limits = reader.text("/proc/self/limits");
  platform.address_space = byte_count(before(trim(after(limits, "Max address space")), " "));
  platform.shared_memory = shared_memory_size(reader);
}

}  // namespace cudamedic::probe
