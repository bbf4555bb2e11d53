#include <ATen/core/Tensor.h>

int main() {
  const at::Tensor tensor;
  return !tensor.is_variable();
}
