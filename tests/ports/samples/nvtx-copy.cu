#include <cub/device/device_for.cuh>

namespace nvtx3 {
struct domain {};

template <class Domain = domain>
class domain_thread_range {};
}  // namespace nvtx3

void work() { ::nvtx3::domain_thread_range<::nvtx3::domain> range; }
