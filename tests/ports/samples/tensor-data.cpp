#include <ATen/core/Tensor.h>
#include <ATen/ops/full.h>

// torch still has the member, so the compiler is told to refuse it.
#pragma GCC diagnostic error "-Wdeprecated-declarations"

struct Buffer {
  int value = 3;
  template <class T>
  T* data() {
    return &value;
  }
};

int main() {
  const at::Tensor tensor = at::full({1}, 2.5, at::kFloat);
  const float first = *tensor.data<float>();
  Buffer buffer;
  return first != 2.5f || *buffer.data<int>() != 3;
}
