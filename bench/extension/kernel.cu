#include <torch/extension.h>

template <typename T>
__global__ void scale(T* values, T factor, int64_t count) {
  const int64_t index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < count) values[index] *= factor;
}

torch::Tensor scaled(const torch::Tensor& values, double factor) {
  auto result = values.contiguous().clone();
  const int64_t count = result.numel();
  AT_DISPATCH_FLOATING_TYPES(result.scalar_type(), "scaled", [&] {
    scale<scalar_t><<<(count + 255) / 256, 256>>>(result.data_ptr<scalar_t>(), factor, count);
  });
  return result;
}
