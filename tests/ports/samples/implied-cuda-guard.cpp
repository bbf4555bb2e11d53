#include <c10/cuda/CUDAStream.h>

void wait(c10::Device device) {
  const at::cuda::OptionalCUDAGuard guard(device);
  c10::cuda::getCurrentCUDAStream().synchronize();
}
