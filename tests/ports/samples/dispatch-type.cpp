#include <ATen/Dispatch.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/ones.h>

size_t sizes(const at::Tensor* tensors) {
  size_t total = 0;
  AT_DISPATCH_FLOATING_TYPES(tensors->type(), "first", ([&] { total += sizeof(scalar_t); }));
  AT_DISPATCH_ALL_TYPES_AND(at::ScalarType::Half, tensors[1].type(), "second",
                            [&] { total += 10 * sizeof(scalar_t); });
  return total;
}

int main() {
  const at::Tensor tensors[] = {at::ones({1}, at::kDouble), at::ones({1}, at::kHalf)};
  return sizes(tensors) != 28;
}
