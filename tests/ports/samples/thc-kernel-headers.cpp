#include <cuda_runtime.h>

#include <THC/THCNumerics.cuh>

at::Tensor lowest(int64_t size) { return at::full({size}, at::numeric_limits<float>::lowest()); }
