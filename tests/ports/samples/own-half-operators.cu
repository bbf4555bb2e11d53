#include <cuda_fp16.h>

__device__ bool operator==(half a, half b) { return __half2float(a) == __half2float(b); }

__global__ void compare(const half* values, bool* result) { *result = values[0] == values[1]; }
