
#include "diagnose/rules.hpp"

namespace cudamedic::diagnose {

void check_shared_memory_too_small(const Case& c, Report& report) {
  // Docker's default, which one batch of images or a few NCCL channels can fill.
  constexpr std::int64_t kTooSmall = 64 << 20;
  const auto& platform = c.machine.platform;
  const bool is_used = c.torch != nullptr || c.gpus.size() > 1;
  if (platform.shared_memory == 0 || platform.shared_memory > kTooSmall || !is_used ||
      c.gpus.empty())
    return;
  Remedy remedy{"enlarge it", {packaging::as_root(c.machine, "mount -o remount,size=8G /dev/shm")}};
  if (!platform.container.empty())
    remedy = {"start the container with more", {"docker run --shm-size=8g IMAGE"}};
  if (platform.container == "kubernetes")
    remedy = {"mount an emptyDir volume with `medium: Memory` at /dev/shm"};
  report.add(about_machine(), Severity::warning,
             "/dev/shm is too small for data loader workers and NCCL",
             {{"it holds {size}", size_text(platform.shared_memory)}}, remedy);
}

}  // namespace cudamedic::diagnose
