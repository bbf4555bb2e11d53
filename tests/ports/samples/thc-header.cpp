#include <THC/THC.h>

// THC.h brought the runtime, cuBLAS, the stream class and the limits of float.
float synchronize(cublasHandle_t handle) {
  cudaStream_t stream = at::cuda::getCurrentCUDAStream();
  cublasSetStream(handle, stream);
  return cudaStreamSynchronize(stream) == cudaSuccess ? 0 : FLT_MAX;
}
