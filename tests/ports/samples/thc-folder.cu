#include <c10/macros/Macros.h>

#include <THCAtomics.cuh>

__global__ void count(int64_t* total) { gpuAtomicAdd(total, int64_t{1}); }
