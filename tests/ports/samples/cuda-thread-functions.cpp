#include <cuda_runtime_api.h>

void finish() {
  cudaThreadSetLimit(cudaLimitStackSize, 4096);
  cudaThreadSetCacheConfig(cudaFuncCachePreferL1);
  cudaThreadSynchronize();
  cudaThreadExit();
}
