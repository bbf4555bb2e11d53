#include <cub/util_ptx.cuh>

__global__ void lanes(unsigned* x) {
  x[threadIdx.x] = cub::LaneId();
  cub::WARP_SYNC(0xffffffff);
  cub::CTA_SYNC();
}
