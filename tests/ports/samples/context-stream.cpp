#include <ATen/Context.h>
#include <cuda_runtime.h>

int wait() {
  cudaStream_t stream = at::globalContext().getCurrentCUDAStream();
  cudaStreamSynchronize(stream);
  return at::globalContext().getCurrentDeviceProperties()->multiProcessorCount;
}
