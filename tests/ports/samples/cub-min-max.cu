#include <cassert>
#include <cmath>
#include <cub/warp/warp_reduce.cuh>

__global__ void largest(float* x) {
  __shared__ cub::WarpReduce<float>::TempStorage storage;
  x[0] = cub::WarpReduce<float>(storage).Reduce(x[threadIdx.x], cub::Max());
}

int main() {
  assert(cub::Max()(1, 2.5) == 2.5 && cub::Min()(1, 2.5) == 1);
  // Both keep the first argument unless the second compares better.
  assert(cub::Max()(1.0f, NAN) == 1 && cub::Min()(1.0f, NAN) == 1);
  assert(std::isnan(cub::Max()(NAN, 1.0f)) && std::isnan(cub::Min()(NAN, 1.0f)));
}
