#include <ATen/core/Tensor.h>
#include <ATen/ops/full.h>

int main() {
  const at::Tensor tenth = at::full({1}, 0.1, at::kDouble),
                   large = at::full({1}, (1L << 60) + 1, at::kLong);
  return tenth[0].toCFloat() != 0.1f || tenth[0].toCDouble() != 0.1 ||
         large[0].toCLong() != (1L << 60) + 1;
}
