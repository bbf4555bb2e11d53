#include "cli/memory_watch.hpp"

#include <fmt/format.h>

#include "diagnose/memory_use.hpp"
#include "output/memory_text.hpp"

namespace cudamedic {

MemoryWatch::MemoryWatch(Invocation& invocation, const Machine& machine)
    : invocation_(&invocation), machine_(&machine) {
  if (invocation.options.tunes_allocator) tune_allocator();
  if (!invocation.options.watches_memory) return;
  const auto& nvml = machine.driver.nvml;
  auto started = MemorySampler::start(nvml ? nvml->path : "libnvidia-ml.so.1");
  if (started) sampler_ = std::move(*started);
  if (!started)
    invocation.side.paragraph(
        "cudamedic: ", "GPU memory is not watched: " + started.error().message, 2, Tone::doubtful);
}

std::string MemoryWatch::allocator_settings() const {
  const auto& environment = invocation_->environment;
  const auto settings = environment.get(kAllocatorVariable);
  return settings.empty() ? environment.get("PYTORCH_ALLOC_CONF") : settings;
}

void MemoryWatch::tune_allocator() {
  const auto settings = with_allocator_setting(allocator_settings(), *machine_);
  auto said = fmt::format("with {}={}", kAllocatorVariable, settings);
  if (allocator_setting(*machine_).empty()) {
    said = "--tune-allocator does nothing, as it needs torch 1.10 or later in the chosen Python";
  } else {
    invocation_->environment.assign(kAllocatorVariable, settings);
  }
  invocation_->side.paragraph("cudamedic: ", said, 2, Tone::faint);
}

void MemoryWatch::report() {
  if (!sampler_) return;
  std::string locale;
  for (const auto* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    if (locale.empty()) locale = lower_case(invocation_->environment.get(name));
  }
  const auto uses = read_memory_use(sampler_->stop());
  if (uses.empty())
    invocation_->side.paragraph("cudamedic: ", "NVML gave no sample", 2, Tone::doubtful);
  for (const auto& use : uses)
    render_memory_use(invocation_->side, use, memory_remedy(use, *machine_, allocator_settings()),
                      contains(locale, "utf"));
}

}  // namespace cudamedic
