#include <cuda_fp16.h>

// The host's pass takes this branch too, as __CUDA_ARCH__ is not defined there.
#if __CUDA_ARCH__ < 900
__device__ double atomicAdd(double* address, double value) { return *address += value; }
#endif

__device__ void atomicAdd(half* address, half value) { *address = __hadd(*address, value); }

__global__ void add(double* wide, half* narrow) {
  atomicAdd(wide, 1.0);
  atomicAdd(narrow, narrow[1]);
}
