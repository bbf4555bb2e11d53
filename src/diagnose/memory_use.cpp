#include "diagnose/memory_use.hpp"

#include "packaging/shell_lines.hpp"

namespace cudamedic::diagnose {
namespace {

constexpr std::size_t kSpans = 60;
constexpr std::int64_t kLeastGrowth = 128 << 20;

// Where NVML hides the processes, all that was added after the start counts as the command's.
bool estimate_own_use(std::vector<MemorySample>& samples) {
  if (any(samples, [](const MemorySample& sample) { return sample.own > 0; })) return false;
  const auto before_start = samples[0].used - samples[0].others;
  for (auto& sample : samples) {
    if (sample.is_opaque)
      sample.own = std::max<std::int64_t>(sample.used - sample.others - before_start, 0);
  }
  return true;
}

std::vector<std::int64_t> curve_of(const std::vector<MemorySample>& samples) {
  const auto length = std::max(samples.back().seconds - samples[0].seconds, 1e-3);
  std::vector<std::int64_t> curve(std::min(kSpans, samples.size()), -1);
  for (const auto& sample : samples) {
    const auto at =
        (sample.seconds - samples[0].seconds) / length * static_cast<double>(curve.size());
    auto& peak = curve[std::min(static_cast<std::size_t>(at), curve.size() - 1)];
    peak = std::max(peak, sample.own);
  }
  for (std::size_t at = 1; at < curve.size(); ++at) {
    if (curve[at] < 0) curve[at] = curve[at - 1];
  }
  return curve;
}

// Uses the running maximum, so that emptying a cache does not affect the result. The first fifth of
// the run is ignored as model loading.
void judge_shape(MemoryUse& use, double start) {
  using enum MemoryUse::Shape;
  use.shape = use.curve.size() < 8 ? too_short : level;
  if (use.shape == too_short) return;
  auto highest = use.curve;
  for (std::size_t at = 1; at < highest.size(); ++at)
    highest[at] = std::max(highest[at], highest[at - 1]);
  const auto settled = highest.size() / 5;
  use.growth = use.peak - highest[settled];
  if (use.growth < std::max(kLeastGrowth, use.peak / 20)) return;
  // A step may straddle two spans.
  const auto rise_to = [&](std::size_t at) {
    return highest[at] - highest[std::max(at, settled + 2) - 2];
  };
  auto steepest = settled + 1;
  for (auto at = steepest; at < highest.size(); ++at) {
    if (rise_to(at) > rise_to(steepest)) steepest = at;
  }
  if (rise_to(steepest) * 10 >= use.growth * 6) {
    use.shape = one_step;
    use.growth = rise_to(steepest);
    use.step_at =
        start + use.seconds * static_cast<double>(steepest) / static_cast<double>(highest.size());
  } else {
    use.shape = growing;
    use.has_stopped = (use.peak - highest[highest.size() * 2 / 3]) * 10 < use.growth;
  }
}

MemoryUse use_of_gpu(std::vector<MemorySample> samples) {
  MemoryUse use{.gpu = samples[0].gpu, .total = samples[0].total};
  use.is_estimated = estimate_own_use(samples);
  for (const auto& sample : samples) {
    use.peak = std::max(use.peak, sample.own);
    // NVML lists no process of another container, and none that only draws.
    use.others = std::max({use.others, sample.others, sample.used - sample.own});
  }
  if (use.peak == 0) return use;
  while (samples.back().own == 0) samples.pop_back();
  samples.erase(samples.begin(),
                std::ranges::find_if(samples, [](const auto& sample) { return sample.own > 0; }));
  use.seconds = samples.back().seconds - samples[0].seconds;
  use.curve = curve_of(samples);
  judge_shape(use, samples[0].seconds);
  return use;
}

Remedy remedy_for_growth(const Machine& machine, const std::string& settings) {
  const auto* torch = machine.framework("torch");
  const std::string keeping =
      "look for tensors that are kept from step to step, such as a loss that is summed without "
      ".item()";
  if (torch == nullptr) return {"look for GPU arrays that are kept from step to step"};
  const auto setting = allocator_setting(machine);
  if (setting.empty())
    return {
        fmt::format("{}'s allocator has no setting for batches of changing size, so call "
                    "torch.cuda.empty_cache() every few steps. If it still grows, {}",
                    package_text(*torch), keeping)};
  if (with_allocator_setting(settings, machine) == settings)
    return {"the allocator is set already, so " + keeping +
            "; or call torch.cuda.empty_cache() every few steps"};
  return {fmt::format("batches of changing size fragment the cache of {}. Add --tune-allocator, or "
                      "set this. If it still grows, {}",
                      package_text(*torch), keeping),
          {packaging::export_line(kAllocatorVariable, with_allocator_setting(settings, machine))}};
}

}  // namespace

std::vector<MemoryUse> read_memory_use(const std::vector<MemorySample>& samples) {
  std::map<int, std::vector<MemorySample>> by_gpu;
  for (const auto& sample : samples) by_gpu[sample.gpu].push_back(sample);
  std::vector<MemoryUse> uses;
  uses.reserve(by_gpu.size());
  for (auto& [gpu, series] : by_gpu) uses.push_back(use_of_gpu(std::move(series)));
  if (uses.empty()) return uses;
  const auto fullest = std::ranges::max(uses, {}, &MemoryUse::others);
  std::erase_if(uses, [](const MemoryUse& use) { return use.peak == 0; });
  return uses.empty() ? std::vector{fullest} : uses;
}

// Uses the old variable: some releases that know PYTORCH_ALLOC_CONF do not read it.
std::string allocator_setting(const Machine& machine) {
  const auto* torch = machine.framework("torch");
  const Version version(torch == nullptr ? "" : torch->version);
  // Expandable segments need driver calls that fail on WSL2 and Jetson.
  const bool can_expand = !machine.platform.is_wsl && !machine.platform.jetson;
  if (version >= Version("2.1") && can_expand) return "expandable_segments:True";
  return version >= Version("1.10") ? "max_split_size_mb:128" : "";
}

std::string with_allocator_setting(const std::string& settings, const Machine& machine) {
  const auto setting = allocator_setting(machine);
  const bool expands = setting.starts_with("expandable");
  if (setting.empty() || contains(settings, expands ? setting : "max_split") ||
      contains(settings, "cudaMallocAsync"))
    return settings;
  // Before torch 2.5, these two options fail an assertion when combined with expandable segments.
  const bool clashes = expands && Version(machine.framework("torch")->version) < Version("2.5");
  auto kept = to_strings(words(settings, ","));
  std::erase_if(kept, [&](const std::string& item) {
    return contains(item, before(setting, ":")) ||
           (clashes && matches_any(item, {"*max_split_size*", "*garbage_collection*"}));
  });
  kept.push_back(setting);
  return join(kept, ",");
}

Remedy memory_remedy(const MemoryUse& use, const Machine& machine, const std::string& settings) {
  if (use.shape == MemoryUse::Shape::growing) return remedy_for_growth(machine, settings);
  if (use.shape == MemoryUse::Shape::one_step)
    return {
        "if that is too much, see what starts then: an unusually large batch, or validation "
        "that keeps gradients. No setting of the allocator makes it smaller"};
  return {};
}

}  // namespace cudamedic::diagnose
