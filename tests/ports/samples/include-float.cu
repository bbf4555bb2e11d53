#include <cuda_runtime.h>

__global__ void reset(float* nearest) { *nearest = FLT_MAX; }
