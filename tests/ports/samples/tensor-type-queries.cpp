#include <ATen/core/Tensor.h>
#include <ATen/ops/ones.h>

// torch still has the member, so the compiler is told to refuse it.
#pragma GCC diagnostic error "-Wdeprecated-declarations"

int main() {
  const at::Tensor tensor = at::ones({1}, at::kInt);
  return tensor.type().is_cuda() || tensor.type().is_sparse() ||
         tensor.type().scalarType() != at::kInt;
}
