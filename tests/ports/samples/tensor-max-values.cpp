#include <ATen/core/Tensor.h>
#include <ATen/ops/arange.h>

int main() {
  const at::Tensor rows = at::arange(6, at::kLong).view({2, 3});
  const at::Tensor largest = rows.max_values(1, true);
  const at::Tensor smallest = rows.min_values(0);
  return largest.dim() != 2 || largest.sum().item<long>() != 2 + 5 ||
         smallest.sum().item<long>() != 0 + 1 + 2;
}
