#include <c10/macros/Macros.h>
#include <cuda_runtime.h>

void finish(bool strict) {
  if (strict)
    THCudaCheck(cudaGetLastError());
  else
    THCudaCheckWarn(cudaGetLastError());
}
