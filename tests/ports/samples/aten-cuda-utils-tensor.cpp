#include <ATen/cuda/CUDAContext.h>
#include <ATen/cuda/CUDAUtils.h>

bool is_here(at::ArrayRef<at::Tensor> tensors) { return at::cuda::check_device(tensors); }
