#include <ATen/cuda/CUDAGuard.h>
#include <ATen/cuda/CUDAStream.h>

void wait(int device) {
  at::cuda::CUDAGuard guard(device);
  at::cuda::getCurrentCUDAStream().synchronize();
}
